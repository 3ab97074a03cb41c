# Drafted by a language model and checked by `skillgen draft`. Review it, edit it if you like, and commit it.
format: 1
skills:
  borrow_book:
    model: claude
    drafted_from: "00bb82"
    use_when: 用户想借书，为当前读者借出一本指定的图书。
    not_for:
    - case: 延长已借图书的应还日期
      use: renew_loan
    - case: 查看一本书还剩几本可借
      use: get_book
    paraphrases:
    - 我想借这本书
    - 这本我要带回家看
    - 帮我办一下借阅手续
    - 这本能借我两个星期吗
    - 就要这本了，登记到我名下
    - 挑好了，给我办外借
    - 把这本小说借出来，借二十天
    - 下周出差，想拿这本路上读
    triggers:
    - 借书
    - 借走
    - 出借
    - 新借
    - 租书
    - 借书登记
    error_messages:
      INVALID_ARGUMENTS: 借书信息不完整或格式不对，请检查图书编号和借阅天数。
      CONFLICT: 暂时借不了：这本书已全部借出，或者您还有罚款没交清。
    tests:
    - request: B10358 我拿去读 14 天
      skill: borrow_book
      arguments:
        book_id: B10358
        days: 14
      within: 8
    tried:
    - answer 4b28d5 on 00bb82
  delete_reservation:
    model: claude
    drafted_from: "46e37b"
    use_when: 用户想取消一条图书预约，不再要预约的书，退出排队。
    not_for:
    - case: 归还已经取走的书
      use: return_book
    paraphrases:
    - 帮我取消预约
    - 之前约的那本书不要了
    - 等太久了，我不排了
    - 能把我从等候名单里去掉吗
    - 订错书了，撤掉那条预订
    - 我自己买到了，不用给我留了
    - 删除这条预约记录
    - 怎么退出这本书的排队
    triggers:
    - 退订
    - 撤销预留
    - 放弃排位
    - 取消候补
    - 退约
    error_messages:
      CONFLICT: 预约的书已经取走，不能再取消了。如果不需要这本书，请办理还书。
    tests:
    - request: R60219 作废吧，我不想再等这本了
      skill: delete_reservation
      arguments:
        reservation_id: R60219
      within: 8
    tried:
    - answer f048d8 on 46e37b
  get_book:
    model: claude
    drafted_from: "4ca52f"
    use_when: 用户想查看某一本图书的详情：放在哪个书架，还剩几本可以借。
    not_for:
    - case: 按书名或主题找书
      use: search_books
    - case: 把书借出来
      use: borrow_book
    paraphrases:
    - 这本书放在哪个书架
    - 这本还剩几册可以借
    - 给我看看这本书的详细信息
    - 我到馆里了，找不到这本摆在哪儿
    - 这个编号对应的是什么书
    - 那本是不是都被借光了
    - 查一下它属于哪个分类
    - 怕白跑一趟，先看看这本在不在架上
    triggers:
    - 架位
    - 馆藏位置
    - 可借数量
    - 库存
    - 复本
    - 在馆状态
    tests:
    - request: B20417 要去哪一排架子上拿
      skill: get_book
      arguments:
        book_id: B20417
      within: 8
    tried:
    - answer 8d9b3f on 4ca52f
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
    - 用余额付一下逾期费
    - 滞纳金能刷银行卡交吗
    - 先交五块，剩下的下次再补
    - 书还晚了被罚了钱，怎么付
    - 说我有欠费不让借书，帮我补上
    - 超期的费用一次性付掉
    triggers:
    - 违约金
    - 罚金
    - 缴费
    - 欠款
    - 分次支付
    - 补缴
    error_messages:
      INVALID_ARGUMENTS: 缴费信息不完整或格式不对，请检查罚款编号、金额和支付方式。
      CONFLICT: 这次没能缴费：金额超过了未缴的罚款，或者余额不足。请核对金额，或改用银行卡。
    tests:
    - request: 从余额里扣 3.5 元，抵 F30926 那张罚单
      skill: pay_fine
      arguments:
        fine_id: F30926
        amount: 3.5
        method: balance
      within: 8
    tried:
    - answer abb90f on 114a2a
  renew_loan:
    model: claude
    drafted_from: "0a3fe4"
    use_when: 用户想续借一本还没看完的图书，把应还日期延后 30 天。
    not_for:
    - case: 新借一本书
      use: borrow_book
    - case: 归还借走的书
      use: return_book
    paraphrases:
    - 帮我续借一下这本
    - 书还没看完，能晚点还吗
    - 再多借一个月
    - 快到期了，给我延个期
    - 把还书日期往后推一推
    - 我在外地，到期前赶不回来还书
    - 已经续过一回了，想再续一回
    - 手上这本还想多留些日子
    triggers:
    - 续期
    - 延长借期
    - 展期
    - 宽限
    - 顺延
    - 推迟归还
    error_messages:
      CONFLICT: 抱歉，这本书不能续借：两次续借机会已用完，或者它已逾期、已归还、已被其他读者预约。
    tests:
    - request: L40872 才读了一半，期限再加三十天吧
      skill: renew_loan
      arguments:
        loan_id: L40872
      within: 8
    tried:
    - answer efdbf6 on 0a3fe4
  return_book:
    model: claude
    drafted_from: "4bc947"
    use_when: 用户想还书，归还一本已经借走的图书。
    not_for:
    - case: 延后应还日期，继续看
      use: renew_loan
    - case: 取消还没取走的预约
      use: delete_reservation
    paraphrases:
    - 我要还书
    - 这本看完了，还给你们
    - 帮我办理归还手续
    - 上次借的小说我带回来了
    - 已经超期的书现在能还吗
    - 借的这本不想看了，退回图书馆
    - 今天到期，把它还掉吧
    - 把手上这本交回去，结束借阅
    triggers:
    - 退书
    - 还回
    - 送还
    - 交还
    - 销借
    - 还书登记
    error_messages:
      CONFLICT: 这本书已经还过了，不需要再次归还。
    tests:
    - request: L51630 读完了，请登记收回
      skill: return_book
      arguments:
        loan_id: L51630
      within: 8
    tried:
    - answer ed1dba on 4bc947
  search_books:
    model: claude
    drafted_from: "43e894"
    use_when: 用户想按书名、主题或分类搜索图书，看看图书馆有没有想看的书。
    not_for:
    - case: 查看某一本书的书架位置和可借数量
      use: get_book
    paraphrases:
    - 你们这儿有《三体》吗
    - 帮我找几本讲明朝历史的书
    - 想给孩子挑点少儿读物
    - 搜一下书名里带宇宙的
    - 现在有哪些小说可以借
    - 最近书荒，看看文学类都有什么
    - 我要写恐龙的报告，需要科普资料
    - 检索馆藏，只看还没被借光的
    triggers:
    - 书目查询
    - 图书目录
    - 找书
    - 关键词搜索
    - 藏书
    - 分类浏览
    error_messages:
      INVALID_ARGUMENTS: 搜索条件不完整或格式不对，请检查关键词和分类后再试。
    tests:
    - request: 科普类里有没有跟火山有关的
      skill: search_books
      arguments:
        keyword: 火山
        category: 科普
      within: 8
    tried:
    - answer 97cbd8 on 43e894
