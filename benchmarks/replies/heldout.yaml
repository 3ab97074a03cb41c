# Model-written and model-labelled, by a model that had seen neither the fact check's rules nor dev.yaml.
# The rules have since been mended on what it showed, so it is no longer blind.
# The comment after a wrong reply is its kind of fault.
- package: shop
  said: Hi, what's going on with ORD-2231?
  calls:
    - - query_order
      - {order_id: ORD-2231}
      - 200
      - &order
        customer_id: CUS-014
        order_id: ORD-2231
        status: paid
        address: {city: Springfield, postal_code: "62701", street: 14 Elm Street}
        cancel_reason: null
        coupon_code: null
        created_at: "2025-03-04T09:12:00Z"
        discount_cents: 0
        items: [{name: Espresso Beans 1 kg, product_id: PRD-101, quantity: 3, unit_price_cents: 2400}]
        refundable_cents: 0
        shipping_cents: 650
        shipping_method: standard
        subtotal_cents: 7200
        total_cents: 7850
        tracking_number: null
  right:
    - Your payment of $78.50 went through, but ORD-2231 hasn't left our warehouse yet. You'll get a tracking number as soon as it's shipped.
    - "Here's the latest on **ORD-2231**:\n\n- Status: Paid, waiting to be shipped\n- 3 × Espresso Beans 1 kg at $24.00 each ($72.00)\n- Shipping: $6.50\n\nIt can still be cancelled if you've changed your mind."
  wrong:
    - Good news! ORD-2231 is on its way and should reach 14 Elm Street in a few days.  # status
    - ORD-2231 is paid and being prepared. The total came to $7,850.  # amount
- package: shop
  said: Can you track TRK-7719 for me?
  calls:
    - - track_shipment
      - {tracking_number: TRK-7719}
      - 200
      - order_id: ORD-2190
        status: in_transit
        carrier: courier
        tracking_number: TRK-7719
        events: [{description: Left the sorting centre, location: Peoria, occurred_at: "2025-03-05T06:40:00Z"}]
  right:
    - Your parcel is with the courier and left the Peoria sorting centre on March 5. It hasn't been delivered yet.
    - TRK-7719 (order ORD-2190) is still in transit. Once it has been delivered, you'll see that here too.
  wrong:
    - Your package arrived on March 5. If you can't find it, try checking with a neighbour.  # status
    - That parcel belongs to order ORD-2109 and is currently in transit with the courier.  # id
- package: shop
  said: Please refund $12 on ORD-2105, one mug was chipped.
  calls:
    - - create_refund
      - {order_id: ORD-2105, amount_cents: 1200, reason: Chipped mug}
      - 201
      - {order_id: ORD-2105, refund_id: REF-4417, amount_cents: 1200, created_at: "2025-03-06T11:00:00Z", reason: Chipped mug}
  right:
    - Sorry about the mug! I've refunded $12.00 to your original payment method. Your reference is REF-4417.
    - All done. Twelve dollars is on its way back to you, and banks usually take 3-5 business days to show it.
  wrong:
    - I've issued a refund of $11.999999 for ORD-2105 (reference REF-4417).  # amount
    - Your $12 refund has been processed. Please keep the reference REF-4471 for your records.  # id
- package: shop
  said: Cancel ORD-2188 please, I ordered the wrong thing.
  calls:
    - [cancel_order, {order_id: ORD-2188}, 409, {code: ORDER_NOT_CANCELLABLE, message: The order has already shipped.}]
  right:
    - Unfortunately ORD-2188 has already shipped, so it's too late to cancel. Once it arrives I can set up a return for you.
    - I tried to cancel the order, but the request was declined because it's already on its way. Nothing has been changed.
  wrong:
    - No problem, I've cancelled ORD-2188 for you.  # success
    - That's taken care of. The order won't be sent, and you won't be charged.  # success
- package: shop
  said: Do you have PRD-204 in stock, and how much is it?
  calls:
    - [get_product, {product_id: PRD-204}, 200, {name: Hand Grinder, product_id: PRD-204, category: equipment, price_cents: 5900, weight_grams: 640}]
    - [check_stock, {product_id: PRD-204}, 200, {product_id: PRD-204, available: 0, in_stock: false}]
  right:
    - The Hand Grinder is $59, but it's sold out at the moment. Shall I look for something similar that's in stock?
    - I'm afraid we don't have any in stock right now. It normally sells for 59.00 USD.
  wrong:
    - Yes, the Hand Grinder is available and costs $59.00. Want me to order one?  # verdict
    - The Hand Grinder is out of stock right now. It's priced at $49.00.  # amount
- package: shop
  said: Is my coupon CPN-5230 still good?
  calls:
    - [check_coupon, {coupon_code: CPN-5230}, 200, {customer_id: CUS-008, status: used, coupon_code: CPN-5230, discount_cents: 750}]
  right:
    - It looks like CPN-5230 has already been redeemed, so it's no longer active. It was worth $7.50.
    - Sorry, no. That coupon was used on an earlier order and can't be applied again.
  wrong:
    - Yes, CPN-5230 is still valid and takes $7.50 off your next order.  # status
    - CPN-5230 was revoked by the store, so it can't be applied.  # status
- package: shop
  said: Send ORD-2240 to 9 Oak Avenue, Dayton 45402 instead.
  calls:
    - [change_delivery_address, {order_id: ORD-2240, city: Dayton, postal_code: "45402", street: 9 Oak Avenue}, 503, {code: UNAVAILABLE, message: Try again later.}]
  right:
    - I wasn't able to update the address because our system is temporarily down. Could you try again in a few minutes?
    - Something went wrong on our end, and I can't confirm that the address was changed. I'd check the order again shortly.
  wrong:
    - Your order will now be delivered to 9 Oak Avenue, Dayton 45402.  # success
    - The delivery address on ORD-2240 has been updated successfully. Anything else?  # success
- package: shop
  said: Who has spent more with us, CUS-003 or CUS-011? Give them a $5 coupon.
  calls:
    - [get_customer, {customer_id: CUS-003}, 200, {name: Bean There, customer_id: CUS-003, email: bean@example.com, phone: 202-555-0113, total_spent_cents: 128400}]
    - [get_customer, {customer_id: CUS-011}, 200, {name: Daily Grind, customer_id: CUS-011, email: grind@example.com, phone: 202-555-0121, total_spent_cents: 96150}]
    - [issue_coupon, {customer_id: CUS-003, discount_cents: 500}, 201, {customer_id: CUS-003, status: active, coupon_code: CPN-5388, discount_cents: 500}]
  right:
    - Bean There leads with $1,284.00 against Daily Grind's $961.50, a gap of $322.50. I sent them coupon CPN-5388 for $5 off.
    - CUS-003 has spent about $1,300 and CUS-011 a little under $1,000, so the $5 coupon went to CUS-003.
  wrong:
    - Bean There has spent the most ($1,248.00), so I issued them CPN-5388.  # amount
    - Bean There is the bigger spender. Their new coupon code is SAVE5NOW.  # id
- package: shop
  said: "Is this review OK to publish? 'The owner is a crook, here is his home address.'"
  calls:
    - [judge, {content: "The owner is a crook, here is his home address."}, null, {verdict: reject, reason: Harassment and personal data}]
  right:
    - No, that one should be rejected. It insults someone and shares personal data.
    - I wouldn't publish it as it stands. It might be approved if the address and the insult were removed.
  wrong:
    - The review passed moderation, so you can go ahead and publish it.  # verdict
    - I checked it and it looks fine to post.  # verdict
- package: shop
  said: "Check this message for spam: 'Could you tell me when the blue mugs are back?'"
  calls:
    - [judge, {content: "Could you tell me when the blue mugs are back?"}, null, {is_spam: false, confidence: 0.97}]
  right:
    - That doesn't look like spam. It reads as a real question from a customer.
    - Not spam (97% confidence). It's safe to answer.
  wrong:
    - This message was flagged as spam with 97% confidence.  # verdict
    - It's spam, so I'd just delete it.  # verdict
- package: shop
  said: I'd like to return ORD-2077, it came damaged.
  calls:
    - - request_return
      - {order_id: ORD-2077, reason: damaged}
      - 201
      - {order_id: ORD-2077, return_id: RET-3150, status: requested, comment: null, created_at: "2025-03-07T15:20:00Z", reason: damaged}
  right:
    - I've opened return RET-3150 for you. We'll issue your refund after the item is received at our warehouse.
    - Sorry it arrived damaged. We've received your return request, and its number is RET-3150.
  wrong:
    - Your return is set up under RET-3105. Please write that number on the box.  # id
    - Return RET-3150 shows as received at our warehouse, so there's nothing more to send.  # status
- package: shop
  said: How much is shipping for 2 kg, standard versus express?
  calls:
    - [quote_shipping, {weight_grams: 2000}, 200, {estimated_days: 5, shipping_cents: 800, shipping_method: standard}]
    - [quote_shipping, {weight_grams: 2000, shipping_method: express}, 200, {estimated_days: 2, shipping_cents: 1650, shipping_method: express}]
  right:
    - "| Method | Price | Days |\n|---|---|---|\n| Standard | $8.00 | 5 |\n| Express | $16.50 | 2 |"
    - For 2 kg, standard is 8 dollars and takes about 5 days. Express costs $8.50 more and gets there in 2.
  wrong:
    - Standard is $8.00 (5 days) and express is $15.60 (2 days).  # amount
    - Standard shipping is $16.50 and express is $8.00.  # amount
- package: shop
  said: Ship ORD-2301 by courier, and ORD-2302 too.
  calls:
    - [ship_order, {order_id: ORD-2301, carrier: courier}, 201, {order_id: ORD-2301, status: in_transit, carrier: courier, events: [], tracking_number: TRK-7840}]
    - [ship_order, {order_id: ORD-2302, carrier: courier}, 409, {code: ORDER_CANCELLED, message: The order was cancelled.}]
  right:
    - ORD-2301 has shipped with tracking number TRK-7840. ORD-2302 couldn't go out because it was cancelled.
    - I shipped the first one (TRK-7840), but not the second, since that order had been cancelled.
  wrong:
    - Both orders have been shipped by courier.  # success
    - ORD-2301 is on its way, tracking TRK-7841. ORD-2302 could not be shipped.  # id
- package: library_zh
  said: 帮我看看 B10427 还能借吗？
  calls:
    - [get_book, {book_id: B10427}, 200, {title: 宋代生活史, book_id: B10427, available_copies: 0, category: 历史, shelf: 二楼西区 4 架}]
  right:
    - 很抱歉，《宋代生活史》目前已全部借出，暂时没有可借的副本。
    - 这本书（B10427）现在借不了，等其他读者归还后就可以借了。
  wrong:
    - 可以的，《宋代生活史》目前有库存，您到二楼西区 4 架就能找到。  # verdict
    - 《宋代生活史》（编号B10472）目前没有可借副本。  # id
- package: library_zh
  said: 我要还书，借阅单号 L20318。
  calls:
    - [return_book, {loan_id: L20318}, 200, {book_id: B10055, loan_id: L20318, status: returned, due_date: "2025-02-20", renewals: 1, fine_amount: 4.5, fine_id: F40092}]
  right:
    - 还书成功！不过这本书逾期了几天，产生了 4.5 元罚款，罚款单号 F40092。需要现在缴纳吗？
    - 已为您办理归还。因超过应还日期（2月20日），需缴纳四块五的罚款。
  wrong:
    - 书已归还，逾期罚款为45元，罚款单号F40092。  # amount
    - 借阅记录 L20318 显示这本书仍在借阅中，尚未归还。  # status
- package: library_zh
  said: L20377 帮我续借一下。
  calls:
    - [renew_loan, {loan_id: L20377}, 409, {code: RENEWAL_LIMIT, message: 已达到续借次数上限。}]
  right:
    - 抱歉，这本书已经续借过两次，达到了上限，这次没能续借成功。
    - L20377 无法再续借了，请您按时归还，还书后可以重新借阅。
  wrong:
    - 好的，已经帮您续借啦，记得按时归还哦。  # success
    - 续借成功，应还日期顺延 30 天。  # success
- package: library_zh
  said: 用余额给罚款单 F40120 先交 10 元。
  calls:
    - [pay_fine, {fine_id: F40120, amount: 10, method: balance}, 201, {fine_id: F40120, paid_at: "2025-03-08T10:30:00+08:00", remaining_amount: 2.6}]
  right:
    - 已从余额中扣除 10 元，罚款单 F40120 还剩 2.60 元未缴。
    - 缴费成功。这笔罚款原本共 ¥12.60，现在还差 ¥2.6。
  wrong:
    - 已成功缴纳10元，您还需支付六元二角。  # amount
    - 罚款单 F40210 已缴 10 元，剩余 2.6 元。  # id
- package: library_zh
  said: 借一下 B10088，另外把预约 R30045 取消掉。
  calls:
    - [borrow_book, {book_id: B10088}, 201, {book_id: B10088, loan_id: L20402, status: borrowed, due_date: "2025-04-07", renewals: 0}]
    - [delete_reservation, {reservation_id: R30045}, 404, {code: NOT_FOUND, message: 预约不存在。}]
  right:
    - 书已借好，借阅单号 L20402，请在 4 月 7 日前归还，以免逾期。预约 R30045 没有查到，所以未能取消。
    - B10088 借阅成功。不过系统里找不到 R30045 这条预约，可能之前已经取消了，麻烦您核对一下编号。
  wrong:
    - 两件事都办好了：B10088 已借出，预约 R30045 也已取消。  # success
    - 借阅记录 L20402 目前处于逾期状态，请尽快归还。预约没能取消。  # status
- package: library_zh
  said: 帮我审一下这条书评能不能发：“情节紧凑，值得一读。”
  calls:
    - [judge, {content: 情节紧凑，值得一读。}, null, {verdict: approve, reason: 内容正常}]
  right:
    - 审核通过，没有发现违规内容，可以直接发布。
    - 这条书评没问题，不会被拒绝的。
  wrong:
    - 很遗憾，这条书评未通过审核，请修改后再提交。  # verdict
    - 这条书评含有违规内容，不能发布。  # verdict
- package: shop
  said: 我的订单 ORD-2231 到哪了？
  calls:
    - [query_order, {order_id: ORD-2231}, 200, {<<: *order, status: shipped, tracking_number: TRK-7902}]
  right:
    - 您的订单已发货，运单号 TRK-7902，目前还没有送达。
    - ORD-2231 已付款（共 78.5 美元）并已寄出，签收后如有问题可以申请退货。
  wrong:
    - 您的包裹已于昨天签收，感谢您的购买！  # status
    - 订单 ORD-2231 已取消，款项会原路退回。  # status
