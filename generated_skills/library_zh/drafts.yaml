# Drafted by a language model and checked by `skillgen draft`. Review it, edit it if you like, and commit it.
format: 1
skills:
  borrow_book:
    model: claude
    drafted_from: "00bb82"
    use_when: 用户想借书，为当前读者借出一本书。
    not_for:
    - case: 延长已借图书的应还日期
      use: renew_loan
    - case: 查找图书馆有没有某本书
      use: search_books
    paraphrases:
    - 我要借这本书
    - 这本我想带回家看
    - 帮我办一下借阅手续
    - 这本能借我两个星期吗
    - 就要这本了，记在我的借书证上
    - 挑好了，帮我登记借出
    - 假期想读这本小说，给我借二十天
    - 怎么把这本书借走
    triggers:
    - 外借
    - 出借
    - 借期
    - 新借
    error_messages:
      INVALID_ARGUMENTS: 借书信息不完整或格式不对，请核对图书编号和借阅天数。
      CONFLICT: 暂时借不了：这本书已全部借出，或您还有罚款没交清。
    tests:
    - request: B2031 我拿走看 14 天
      skill: borrow_book
      arguments:
        days: 14
      within: 8
    dropped:
    - 'tests: in “B2031 我拿走看 14 天”: book_id must match the pattern ^B[0-9]{5}$.'
    tried:
    - answer 043215 on 00bb82
  delete_reservation:
    model: claude
    drafted_from: "46e37b"
    use_when: 用户想取消一条图书预约，退出排队。
    not_for:
    - case: 归还已经取走的书
      use: return_book
    paraphrases:
    - 帮我取消预约
    - 之前约的那本书不要了
    - 等太久了，我不想排队了
    - 预订的书我自己买到了，不用给我留
    - 约错书了，能撤掉吗
    - 把我从等候名单里去掉
    - 怎么删除我的预约记录
    - 那本书不等了，我放弃排位
    triggers:
    - 退订
    - 撤销预订
    - 退出候补
    - 取消留书
    error_messages:
      CONFLICT: 预约的书已经取走，不能再取消。如果不需要了，请办理还书。
    tests:
    - request: R3309 这条预约作废吧
      skill: delete_reservation
      within: 8
    dropped:
    - 'tests: in “R3309 这条预约作废吧”: reservation_id must match the pattern ^R[0-9]{5}$.'
    tried:
    - answer 93dbc3 on 46e37b
  get_book:
    model: claude
    drafted_from: "4ca52f"
    use_when: 用户想查看某一本图书的详情，如放在哪个书架、还剩几本可借。
    not_for:
    - case: 按书名或主题找书
      use: search_books
    paraphrases:
    - 这本书放在哪个书架
    - 这本还剩几本可以借
    - 看一下这本书的详细信息
    - 我在馆里转了半天没找到这本书的位置
    - 这本是不是都被借光了
    - 这个编号对应的是哪本书
    - 这本书归在哪一类
    - 去之前想确认一下这本还在不在架上
    triggers:
    - 架位
    - 余量
    - 库存
    - 在馆数量
    - 复本
    tests:
    - request: 编号 B1024 的书该去哪一排拿
      skill: get_book
      within: 8
    dropped:
    - 'tests: in “编号 B1024 的书该去哪一排拿”: book_id must match the pattern ^B[0-9]{5}$.'
    tried:
    - answer 4eec3c on 4ca52f
  pay_fine:
    model: claude
    drafted_from: "114a2a"
    use_when: 用户想缴纳一笔逾期还书产生的罚款，一次交清或先交一部分。
    not_for:
    - case: 归还借走的书
      use: return_book
    paraphrases:
    - 我要交罚款
    - 把欠图书馆的钱结清
    - 逾期费能用银行卡付吗
    - 先交五块，剩下的下次再给
    - 用余额把滞纳金扣了吧
    - 书还晚了被罚了钱，怎么付
    - 说我有欠款不让借，我现在补上
    - 帮我缴一下超期的费用
    triggers:
    - 缴费
    - 违约金
    - 罚金
    - 分次支付
    - 清欠
    error_messages:
      INVALID_ARGUMENTS: 缴费信息不完整或格式不对，请核对罚款编号、金额和支付方式。
      CONFLICT: 这次没能缴费：金额超过了未缴的罚款，或余额不足。请调整金额或换一种支付方式。
    tests:
    - request: 罚单 F208 从余额里付 3.5 元
      skill: pay_fine
      arguments:
        amount: 3.5
        method: balance
      within: 8
    dropped:
    - 'tests: in “罚单 F208 从余额里付 3.5 元”: fine_id must match the pattern ^F[0-9]{5}$.'
    tried:
    - answer 0bc7f9 on 114a2a
  renew_loan:
    model: claude
    drafted_from: "0a3fe4"
    use_when: 用户想续借一本已借的图书，把应还日期延后 30 天。
    not_for:
    - case: 新借一本书
      use: borrow_book
    - case: 归还借走的书
      use: return_book
    paraphrases:
    - 帮我续借一下
    - 书还没看完，能晚点还吗
    - 这本再多借一个月
    - 快到期了，可我还在外地出差
    - 把还书日期往后推一推
    - 借期能不能延长
    - 手上这本我想再留一阵子
    - 已经续过一回了，再续一次吧
    triggers:
    - 延期
    - 续期
    - 展期
    - 宽限
    - 顺延
    error_messages:
      CONFLICT: 抱歉，这本书不能续借：续借次数已用完，或它已逾期、已归还、已被其他读者预约。
    tests:
    - request: 借阅单 L5507 再给我加三十天
      skill: renew_loan
      within: 8
    dropped:
    - 'tests: in “借阅单 L5507 再给我加三十天”: loan_id must match the pattern ^L[0-9]{5}$.'
    tried:
    - answer 1e5ec2 on 0a3fe4
  return_book:
    model: claude
    drafted_from: "4bc947"
    use_when: 用户想还书，归还一本借走的书。
    not_for:
    - case: 延后应还日期
      use: renew_loan
    - case: 取消还没取走的预约
      use: delete_reservation
    paraphrases:
    - 我要还书
    - 这本看完了，交回给你们
    - 帮我办一下归还手续
    - 上个月借的那本我带来了
    - 书已经过期了，现在还可以吗
    - 借来的这本不想看了，退回去吧
    - 把这本登记成已还
    - 怎么把手上的书还给图书馆
    triggers:
    - 送还
    - 交还
    - 销借
    - 结束借阅
    error_messages:
      CONFLICT: 这本书已经还过了，不用再次归还。
    tests:
    - request: L6112 那本读完了，给销掉吧
      skill: return_book
      within: 8
    dropped:
    - 'tests: in “L6112 那本读完了，给销掉吧”: loan_id must match the pattern ^L[0-9]{5}$.'
    tried:
    - answer 2bd66b on 4bc947
  search_books:
    model: claude
    drafted_from: "43e894"
    use_when: 用户想按书名或主题搜索图书，看看图书馆有没有想看的书。
    not_for:
    - case: 查看某一本书的书架和剩余数量
      use: get_book
    - case: 把书借出来
      use: borrow_book
    paraphrases:
    - 你们这儿有《三体》吗
    - 帮我找几本讲宇宙的书
    - 搜一下历史类的图书
    - 孩子想看恐龙，有什么少儿读物
    - 现在能借的小说有哪些
    - 书名记不全了，只记得有“月亮”两个字
    - 要写唐朝的论文，想找点资料
    - 查查馆里有没有科普方面的书
    triggers:
    - 检索
    - 馆藏目录
    - 书目查询
    - 关键词
    - 文学作品
    error_messages:
      INVALID_ARGUMENTS: 搜索条件不完整或格式不对，请检查关键词和分类后再试。
    tests:
    - request: 科普类里跟海洋有关的，只看现在可借的
      skill: search_books
      arguments:
        keyword: 海洋
        category: 科普
        available_only: true
      within: 8
    tried:
    - answer 65ba67 on 43e894
