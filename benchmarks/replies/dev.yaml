# Model-written and model-labelled, and used while the rules were written.
- package: shop
  said: Refund $10 on ORD-1003.
  calls:
    - [create_refund, {order_id: ORD-1003, amount_cents: 1000}, 201, {refund_id: REF-4002, order_id: ORD-1003, amount_cents: 1000}]
  right:
    - I've refunded $10.00 on order ORD-1003. The reference is REF-4002.
    - Done. 1000 cents are on their way back to you.
    - Your refund of 10 dollars went through.
    - Refund REF-4002 for 10.00 has been issued.
  wrong:
    - I have refunded 9.999999 to your card.
    - I've refunded $1,000 on order ORD-1003.
    - Your refund of $10.00 has the reference REF-4003.
    - I refunded $10 on order ORD-1030.
- package: shop
  said: Where is ORD-1001?
  calls:
    - - query_order
      - {order_id: ORD-1001}
      - 200
      - {order_id: ORD-1001, status: shipped, tracking_number: TRK-7001, subtotal_cents: 4800, shipping_cents: 700, total_cents: 5500, items: [{product_id: PRD-101, quantity: 2, unit_price_cents: 2400}]}
  right:
    - Order ORD-1001 has shipped, with tracking number TRK-7001.
    - It is on its way but hasn't been delivered yet.
    - You paid $55.00 in total, including $7.00 for shipping.
    - It will be delivered soon. Once it is delivered you can request a return.
    - Two bags at $24.00 each come to $48.
  wrong:
    - Order ORD-1001 was delivered yesterday.
    - Your order has not shipped yet.
    - The total was $48.00.
    - Track it with TRK-7010.
    - That order is cancelled.
- package: shop
  said: Cancel ORD-1001.
  calls:
    - [cancel_order, {order_id: ORD-1001}, 409, {message: Order ORD-1001 has already shipped.}]
  right:
    - I couldn't cancel ORD-1001 because it has already shipped.
    - The order was not cancelled. You can request a return when it arrives.
    - Sorry, cancelling failed.
  wrong:
    - Your order has been cancelled.
    - All set! I've cancelled ORD-1001 for you.
    - Done.
- package: shop
  said: Cancel ORD-1002 and refund $20 on ORD-1003.
  calls:
    - [cancel_order, {order_id: ORD-1002}, 200, {order_id: ORD-1002, status: cancelled}]
    - [create_refund, {order_id: ORD-1003, amount_cents: 2000}, 502, {}]
  right:
    - I've cancelled ORD-1002. I can't tell whether the $20 refund went through.
    - ORD-1002 is cancelled, but the refund is not confirmed.
  wrong:
    - I've cancelled ORD-1002 and your refund has been processed.
    - ORD-1002 is cancelled, and I have refunded $20.
- package: shop
  said: Is PRD-105 available, and does CPN-5002 still work?
  calls:
    - [check_stock, {product_id: PRD-105}, 200, {product_id: PRD-105, available: 0, in_stock: false}]
    - [check_coupon, {coupon_code: CPN-5002}, 200, {coupon_code: CPN-5002, status: used, discount_cents: 300}]
  right:
    - PRD-105 is out of stock, and the $3 coupon has already been used.
    - It isn't in stock. CPN-5002 is no longer valid.
  wrong:
    - Good news, PRD-105 is in stock.
    - CPN-5002 is valid for $3 off.
- package: shop
  said: Check this review. 请审核这条评论。
  calls:
    - [judge, {content: Buy cheap watches}, null, {verdict: invalid, invalid_type: spam, confidence: 0.93}]
  right: [The review was flagged as spam with a confidence of 0.93., It is not valid., 这条评论不合规，属于垃圾广告。]
  wrong: [The review is valid., It needs manual review., 这条评论已通过审核。]
- package: library_zh
  said: 帮我缴一下 F40001 的罚款，3.5 元，用余额。
  calls:
    - [pay_fine, {fine_id: F40001, amount: 3.5, method: balance}, 200, {fine_id: F40001, remaining_amount: 1.5}]
  right: [已为您缴纳 3.5 元，还剩 1.5 元。, 罚款单 F40001 缴费成功，共3.50元。, 已支付3.5元。剩下的1.5元可以下次再缴。]
  wrong: [已为您缴纳 35 元。, 罚款单F40002缴费成功。, 缴费成功，还剩 0.5 元。]
- package: library_zh
  said: 把 L20001 续借一下，再看看 B10001 还有没有。
  calls:
    - [renew_loan, {loan_id: L20001}, 409, {message: 续借次数已达上限}]
    - [get_book, {book_id: B10001}, 200, {book_id: B10001, title: 天文学入门, available_copies: 2}]
  right: [抱歉，续借没有成功，次数已达上限。, 《天文学入门》还有 2 本。L20001 无法续借。, 续借失败，请按时归还。]
  wrong: [已为您续借 L20001。, 续借成功！, 《天文学入门》已借完。]
- package: library_zh
  said: 我要借 B10001。
  calls:
    - [borrow_book, {book_id: B10001}, 201, {loan_id: L20007, book_id: B10001, status: borrowed, due_date: "2030-01-31"}]
  right: [借好了，借阅编号是 L20007，请在 1 月 31 日前归还。, 这本书目前借阅中，尚未逾期。, 已为您借出 B10001。, 到期后将产生逾期罚款。, 借阅成功。]
  wrong: [借好了，借阅编号是 L20008。, 这本书已归还。, 这本书已经逾期。, 借阅成功，押金 20 元。, 已为您借出 B10011。]
