# Drafted by a language model and checked by `skillgen draft`. Review it, edit it if you like, and commit it.
format: 1
skills:
  adjust_stock:
    model: claude
    drafted_from: cf4d1f
    use_when: The user wants to add or remove one product's stock for a supplier delivery, damaged goods or a miscount.
    not_for:
    - case: seeing how many units are left
      use: check_stock
    paraphrases:
    - the supplier just dropped off fifty more bags
    - write off three broken mugs
    - add twenty units to inventory
    - our shelf count is two short, correct the system
    - can you log a restock for this SKU?
    - deduct the water-damaged ones from stock
    - how do I fix a wrong inventory quantity?
    - bump up the on-hand number after today's recount
    translations:
      zh:
      - 供应商到了五十件货，登记入库
      - 摔坏了三个杯子，帮我报损
      - 盘点发现少了两件，改一下数量
      - 给这款商品加二十个库存
      - 库存数记错了，能更正吗
    triggers:
    - replenish
    - shrinkage
    - stocktake
    - goods received
    - breakage
    - inventory adjustment
    error_messages:
      PRODUCT_NOT_FOUND: We couldn't find a product with that ID, so no stock was changed. Try searching the catalog by name.
      CONFLICT: That would remove more units than are in stock. Please check the current count and the amount.
    tests:
    - request: Book in 36 more of PRD-118 as a restock
      skill: adjust_stock
      arguments:
        product_id: PRD-118
        delta: 36
        reason: restock
      within: 8
    tried:
    - answer 753442 on cf4d1f
  cancel_order:
    model: claude
    drafted_from: d16f85
    use_when: The user wants to cancel one order that has not shipped yet, calling it off for good.
    not_for:
    - case: paying money back for an order
      use: create_refund
    - case: sending the order somewhere else
      use: change_delivery_address
    paraphrases:
    - I changed my mind, don't send it
    - can I call off a purchase that hasn't shipped?
    - I accidentally ordered twice, drop the second one
    - void this sale and put the items back in stock
    - the customer backed out before dispatch
    - scrap that purchase, I found it cheaper elsewhere
    - is it too late to stop my order?
    translations:
      zh:
      - 帮我取消这个订单
      - 我不想买了，别发货了
      - 不小心拍重了，撤掉一单
      - 还没发货，现在撤单来得及吗
      - 顾客反悔了，把这笔交易关闭
    triggers:
    - cancellation
    - abort
    - undo purchase
    - withdraw order
    - bought by mistake
    error_messages:
      CONFLICT: Sorry, this order can't be cancelled in its current state. If it has already shipped, you can request a return once it is delivered.
    tests:
    - request: Kill ORD-20958, the reason is duplicate purchase
      skill: cancel_order
      arguments:
        order_id: ORD-20958
        reason: duplicate purchase
      within: 8
    dropped:
    - 'paraphrases: “please cancel my order” repeats the summary or another request.'
    tried:
    - answer fbd56d on d16f85
  change_delivery_address:
    model: claude
    drafted_from: "83f686"
    use_when: The user wants to change or correct one order's delivery address before it ships.
    not_for:
    - case: calling off the order altogether
      use: cancel_order
    - case: seeing an order's current address and status
      use: query_order
    paraphrases:
    - send my order to my office instead
    - I typed the wrong zip code at checkout
    - can you update the shipping address?
    - we just moved and the purchase is going to our old place
    - fix the street name before it goes out
    - redirect my unshipped package to another city
    - switch the destination and add a note for the driver
    - oops, the house number on my order is wrong
    translations:
      zh:
      - 帮我改一下收货地址
      - 这单能改寄到公司吗
      - 下单时门牌号填错了
      - 我搬家了，别寄到原来的地方
      - 趁还没发货把邮编改过来
    triggers:
    - reroute
    - ship-to
    - postcode
    - drop-off location
    - edit address
    error_messages:
      CONFLICT: Sorry, the address can't be changed because this order has already shipped or was cancelled.
    tests:
    - request: Have ORD-66201 go to 18 Alder Lane, Portland, 97205 instead
      skill: change_delivery_address
      arguments:
        order_id: ORD-66201
        street: "18 Alder Lane"
        city: Portland
        postal_code: "97205"
      within: 8
    tried:
    - answer f6ddd5 on 83f686
  check_coupon:
    model: claude
    drafted_from: ec1ab7
    use_when: The user wants to check whether one coupon code is still valid, whose it is and what it is worth.
    not_for:
    - case: withdrawing an unused code
      use: revoke_coupon
    - case: giving a customer a new code
      use: issue_coupon
    paraphrases:
    - is this promo code still good?
    - how much does my voucher take off?
    - who does this discount code belong to?
    - has this coupon been used already?
    - verify a voucher without spending it
    - I found an old promo code, not sure it works
    - look up the status of this coupon
    - my discount code was rejected, was it revoked?
    translations:
      zh:
      - 这张优惠券还能用吗
      - 我的代金券能抵多少钱
      - 查一下这个折扣码是谁的
      - 这张券是不是已经用过了
      - 帮我验证一下优惠码是否有效
    triggers:
    - validate
    - validity
    - face value
    - redeemable
    - voucher owner
    error_messages:
      COUPON_NOT_FOUND: We couldn't find a coupon with that code. Please check it for typos.
    tests:
    - request: Tell me whether CPN-48213 can still be spent
      skill: check_coupon
      arguments:
        coupon_code: CPN-48213
      within: 8
    tried:
    - answer 39e285 on ec1ab7
  check_stock:
    model: claude
    drafted_from: "2a2a36"
    use_when: The user wants to check whether one product is in stock or sold out, and how many units are left.
    not_for:
    - case: adding or removing stock
      use: adjust_stock
    - case: a product's price and weight
      use: get_product
    paraphrases:
    - is this item available right now?
    - how many do we have left?
    - is that grinder sold out?
    - check the inventory level for this SKU
    - I need twenty of these, do you have enough?
    - are the mugs back in stock?
    - tell me the quantity on hand
    - looks like we might be running low on this one
    translations:
      zh:
      - 这个还有货吗
      - 查一下这款还剩多少件
      - 这个杯子是不是卖光了
      - 我想要二十个，库存够不够
      - 看看这件商品有没有现货
    triggers:
    - availability
    - remaining units
    - out of stock
    - warehouse count
    - supply
    error_messages:
      PRODUCT_NOT_FOUND: We couldn't find a product with that ID to check. Try searching the catalog by name.
    tests:
    - request: Any PRD-230 still on the shelves?
      skill: check_stock
      arguments:
        product_id: PRD-230
      within: 8
    tried:
    - answer 5104d6 on 2a2a36
  create_refund:
    model: claude
    drafted_from: "8e37f4"
    use_when: The user wants to refund a customer some or all of their money for one order.
    not_for:
    - case: sending delivered goods back
      use: request_return
    - case: seeing refunds already paid
      use: list_refunds
    paraphrases:
    - I want my money back
    - refund this order in full
    - can we pay the buyer back ten dollars?
    - we overcharged her, give back the difference
    - reimburse him for the chipped cup
    - issue a partial refund for the late delivery
    - the purchase was cancelled, now repay the customer
    - reverse the charge on this sale
    translations:
      zh:
      - 把钱退给我
      - 给这个订单全额退款
      - 能先退顾客十块钱吗
      - 多收了买家的钱，把差价退回去
      - 订单已经取消了，把货款退还给他
    triggers:
    - reimbursement
    - credit back
    - repayment
    - payment reversal
    - price adjustment
    error_messages:
      CONFLICT: This refund couldn't be made. It may take the order's refunds above what was paid, so please check what has already been refunded.
    tests:
    - request: 'Send 1250 cents back to the buyer of ORD-55812, reason: scratched lid'
      skill: create_refund
      arguments:
        order_id: ORD-55812
        amount_cents: 1250
        reason: scratched lid
      within: 8
    tried:
    - answer c65ae1 on 8e37f4
  find_orders_by_phone:
    model: claude
    drafted_from: "2ecf51"
    use_when: The user wants to find one customer's orders by phone number, having lost the order number.
    not_for:
    - case: an order whose number is known
      use: query_order
    - case: going through all the shop's orders
      use: list_orders
    paraphrases:
    - I lost my order number, can you use my mobile?
    - what has the person with this cell number bought?
    - the caller only has her telephone number, find her order
    - search orders by phone
    - no confirmation number, but I can give you my cell
    - I forgot the order ID, help me find my purchase
    translations:
      zh:
      - 订单号忘了，能用手机号查吗
      - 查一下这个电话名下的订单
      - 这个手机号买过什么东西
      - 顾客只记得电话，帮他找找单子
      - 找不到单号了，我报手机号给你
    triggers:
    - contact number
    - caller ID
    - missing reference
    - lost receipt
    - purchase history by phone
    tests:
    - request: Dig up whatever was bought under 415-555-0142
      skill: find_orders_by_phone
      arguments:
        phone: "415-555-0142"
    dropped:
    - 'routing: “look up purchases under this phone number” sent “Find anything called espresso under coffee” to find_orders_by_phone.'
    - 'routing: “is there anything ordered under my mobile number?” sent “Find anything called espresso under coffee” to find_orders_by_phone.'
    tried:
    - answer f684b3 on 2ecf51
  get_customer:
    model: claude
    drafted_from: ccc312
    use_when: The user wants to get one customer's contact details and total spend with the shop, by customer ID.
    not_for:
    - case: searching customers by name or spend
      use: list_customers
    paraphrases:
    - open this client's profile
    - how much has this shopper spent with us altogether?
    - what's the email address on this account?
    - I need to call this buyer, what's their number?
    - who is behind this customer ID?
    - what is my lifetime spend at the shop?
    - pull up the name and phone on her record
    translations:
      zh:
      - 看一下这位客户的资料
      - 这个顾客一共在店里花了多少钱
      - 我要联系这位买家，他电话是多少
      - 这个客户编号对应的是谁
      - 查查这个账户留的邮箱
    triggers:
    - account info
    - contact card
    - lifetime value
    - member details
    - cumulative purchases
    error_messages:
      CUSTOMER_NOT_FOUND: We couldn't find a customer with that ID. Try searching by name to find the account.
    tests:
    - request: How can I reach CUS-317?
      skill: get_customer
      arguments:
        customer_id: CUS-317
      within: 8
    dropped:
    - 'routing: “show one customer''s contact details” sent “show me all the customrs” to get_customer.'
    tried:
    - answer 5d4b91 on ccc312
  get_product:
    model: claude
    drafted_from: "0babb8"
    use_when: 'The user wants to get one product''s details by its ID: what it is, costs and weighs.'
    not_for:
    - case: searching the catalog by name or category
      use: list_products
    - case: whether a product is available
      use: check_stock
    paraphrases:
    - how much does this item cost?
    - tell me more about this product
    - how heavy is this one?
    - what item does this SKU refer to?
    - open the listing for this article number
    - which category is this item in?
    - a shopper is asking the price of this one
    translations:
      zh:
      - 这件商品多少钱
      - 看一下这个产品的详情
      - 这个东西有多重
      - 这个货号对应的是什么
      - 这款属于哪个分类
    triggers:
    - unit price
    - weight in grams
    - item info
    - product page
    - price tag
    error_messages:
      PRODUCT_NOT_FOUND: We couldn't find a product with that ID. Try searching the catalog by name.
    tests:
    - request: What exactly is PRD-412 and what does it go for?
      skill: get_product
      arguments:
        product_id: PRD-412
      within: 8
    dropped:
    - 'routing: “show the specs for that product ID” sent “show me all the produccts” to get_product.'
    tried:
    - answer c357c9 on 0babb8
  get_refund:
    model: claude
    drafted_from: "7611d5"
    use_when: 'The user wants to get one refund by its ID: how much it was, and when and why it was paid.'
    not_for:
    - case: all refunds for an order or the shop
      use: list_refunds
    - case: checking on goods being sent back
      use: get_return
    paraphrases:
    - how much was this refund for?
    - when was that reimbursement paid?
    - why did we make this particular repayment?
    - look up this refund number
    - which order does this reimbursement belong to?
    - I have a money-back reference and need the details
    - open the record for that one repayment
    - a buyer is querying the amount on this reimbursement ID
    translations:
      zh:
      - 这笔退款退了多少钱
      - 按退款单号查一下详情
      - 那笔钱是什么时候退的
      - 这笔款当时为什么退
      - 这个退款编号对应哪个订单
    triggers:
    - refund receipt
    - refund date
    - refund reason
    - single refund
    - refund confirmation
    error_messages:
      REFUND_NOT_FOUND: We couldn't find a refund with that ID. Please check the number.
    tests:
    - request: What's the story behind REF-80231?
      skill: get_refund
      arguments:
        refund_id: REF-80231
      within: 8
    tried:
    - answer 718172 on 7611d5
  get_return:
    model: claude
    drafted_from: "6bde05"
    use_when: The user wants to check on one return and see whether the goods sent back have reached the shop.
    not_for:
    - case: starting a new return
      use: request_return
    - case: details of money paid back
      use: get_refund
    paraphrases:
    - did you get the stuff I sent back?
    - what's the status of my return?
    - look up this RMA number
    - have the customer's returned goods reached us yet?
    - I mailed it back last week and heard nothing
    - when was this send-back request opened?
    - see if the warehouse received the items coming back
    translations:
      zh:
      - 我寄回去的东西你们收到了吗
      - 查一下退货进度
      - 顾客退的货到店了没有
      - 退回去一周了还没消息
      - 看看这张退货单的状态和原因
    triggers:
    - return progress
    - return details
    - inbound goods
    - return case
    - received back
    error_messages:
      RETURN_NOT_FOUND: We couldn't find a return with that ID. Please check the number.
    tests:
    - request: Any news on RET-62045?
      skill: get_return
      arguments:
        return_id: RET-62045
      within: 8
    dropped:
    - 'routing: “show the reason and comment on this RMA” sent “show me all the customrs” to get_return.'
    tried:
    - answer 73b53f on 6bde05
  issue_coupon:
    model: claude
    drafted_from: c14fb9
    use_when: The user wants to issue a customer a new coupon, a discount code for money off one future order.
    not_for:
    - case: paying money back for an order
      use: create_refund
    - case: checking an existing discount code
      use: check_coupon
    paraphrases:
    - give this customer ten dollars off next time
    - create a promo code for one of our regulars
    - can we offer her a voucher as an apology?
    - he deserves a thank-you discount on his next purchase
    - generate a discount code for the shopper with this email
    - issue a five dollar coupon
    - we messed up, make their next order cheaper
    - hook this buyer up with a new voucher
    translations:
      zh:
      - 给这位顾客发一张优惠券
      - 送他一张十元代金券表示歉意
      - 能给老客户生成一个折扣码吗
      - 想答谢这位买家，让她下次购物少付点
      - 给这个邮箱的用户补偿一张抵用券
    triggers:
    - goodwill gesture
    - compensation
    - loyalty reward
    - grant
    - gift code
    error_messages:
      CUSTOMER_NOT_FOUND: We couldn't find that customer. Try searching by name to find their account.
    tests:
    - request: Treat CUS-204 to a code worth 750 cents off a later purchase
      skill: issue_coupon
      arguments:
        customer_id: CUS-204
        discount_cents: 750
      within: 8
    tried:
    - answer e4dbcc on c14fb9
  list_customers:
    model: claude
    drafted_from: df3330
    use_when: The user wants to search or list the shop's customers, by name or by minimum total spend.
    not_for:
    - case: one customer's details by their ID
      use: get_customer
    - case: finding orders from a phone number
      use: find_orders_by_phone
    paraphrases:
    - find the account for someone named Maria
    - who has spent at least five hundred dollars with us?
    - I only know her name and need her customer ID
    - pull up our big spenders
    - list customers with their emails and phone numbers
    - search buyers by last name
    translations:
      zh:
      - 列出店里所有客户
      - 按姓名搜一下顾客
      - 哪些买家累计消费满五百元
      - 有没有一位姓王的顾客
      - 给我看看消费高的大客户名单
    triggers:
    - client directory
    - contact list
    - high-value accounts
    tests:
    - request: Which people named Okafor have spent 20000 cents or more?
      skill: list_customers
      arguments:
        query: Okafor
        min_spent_cents: 20000
      within: 8
    dropped:
    - 'routing: “VIPs” sent “are you hiring” to list_customers.'
    - 'routing: “members” sent “are you hiring” to list_customers.'
    - 'routing: “show me all our clients” sent “are you hiring” to list_customers.'
    - 'routing: “do we have a shopper called Chen?” sent “are you hiring” to list_customers.'
    tried:
    - answer 6c6421 on df3330
  list_orders:
    model: claude
    drafted_from: d0d2cb
    use_when: The user wants to list all the shop's orders, newest first, or those with a given status.
    not_for:
    - case: one order by its number
      use: query_order
    - case: one customer's orders by phone number
      use: find_orders_by_phone
    paraphrases:
    - what's still waiting to be shipped?
    - pull up all cancelled purchases
    - give me our ten most recent sales
    - which purchases have been delivered so far?
    - next page of orders please
    - I'm packing today and need everything paid but unsent
    - browse the whole store's sales history
    translations:
      zh:
      - 看看店里最近的订单
      - 还有哪些单子等着发货
      - 列出所有已取消的订单
      - 给我最新的十笔交易
      - 订单列表翻到下一页
    triggers:
    - backlog
    - fulfillment queue
    - unfulfilled
    - transactions
    - order book
    tests:
    - request: Bring up the newest 15 purchases marked as shipped
      skill: list_orders
      arguments:
        status: shipped
        limit: 15
      within: 8
    dropped:
    - 'routing: “show the latest orders” sent “show me all the customrs” to list_orders.'
    tried:
    - answer c1b2fe on d0d2cb
  list_products:
    model: claude
    drafted_from: "3066ef"
    use_when: The user wants to browse or search the product catalog by name or category, with prices.
    not_for:
    - case: one product's details by its ID
      use: get_product
    - case: how many units are left
      use: check_stock
    paraphrases:
    - what do you sell?
    - do you carry any grinders?
    - I'm shopping for some new mugs
    - browse the brewing equipment range
    - search the catalog for a kettle
    - give me a price list for your tableware
    - find items with espresso in the name
    translations:
      zh:
      - 你们店都卖些什么
      - 看看有哪些咖啡
      - 搜一下手冲壶
      - 我想挑几个杯子，有什么款式
      - 把餐具类商品和价格列出来
    triggers:
    - merchandise
    - assortment
    - menu
    - storefront
    - selection
    tests:
    - request: Look through the equipment section for anything called dripper
      skill: list_products
      arguments:
        query: dripper
        category: equipment
      within: 8
    dropped:
    - 'routing: “show me all your coffee” sent “show me all the customrs” to list_products.'
    tried:
    - answer 95410d on 3066ef
  list_refunds:
    model: claude
    drafted_from: "9aaf25"
    use_when: The user wants to list the refunds already paid back, for one order or across the whole shop.
    not_for:
    - case: one refund by its ID
      use: get_refund
    - case: paying money back now
      use: create_refund
    paraphrases:
    - what money have we paid back to customers?
    - I'm doing the books and need every repayment
    - did we already give this buyer's money back for that order?
    - how many times was this sale credited back?
    - go through past reimbursements with their amounts and reasons
    translations:
      zh:
      - 看看店里所有的退款记录
      - 这个订单退过钱没有
      - 我们都给顾客退了哪些钱
      - 要对账，把退款流水列出来
      - 这一单前后退过几次款
    triggers:
    - refund log
    - refund report
    - ledger
    - previous payouts
    - refund records
    tests:
    - request: Everything repaid so far against ORD-30476, please
      skill: list_refunds
      arguments:
        order_id: ORD-30476
    dropped:
    - 'routing: “has this order been refunded yet?” sent “pull up the order with ordder id ORD-1001” to list_refunds.'
    - 'routing: “pull up the reimbursement history for this purchase” sent “pull up the order with ordder id ORD-1001” to list_refunds.'
    - 'routing: “show all the refunds we''ve made” sent “show me all the customrs” to list_refunds.'
    tried:
    - answer f29d5d on 9aaf25
  place_order:
    model: claude
    drafted_from: bdea89
    use_when: The user wants to place a new order, buying products for a customer who is charged at once.
    not_for:
    - case: handing a paid order to a carrier
      use: ship_order
    - case: browsing what the shop sells
      use: list_products
    paraphrases:
    - I'd like to buy two bags of coffee
    - check out these items with my promo code
    - put in a new order for this customer
    - can I purchase this with express delivery?
    - a client is on the phone wanting to buy a grinder
    - ring these up and charge the customer
    - order this for me with standard shipping
    translations:
      zh:
      - 我要买两包咖啡豆
      - 帮这位顾客下个单
      - 这几件商品用优惠券结账
      - 能买一个磨豆机走加急配送吗
      - 就要这三个杯子了，寄到我家
    triggers:
    - checkout
    - buy now
    - new sale
    - submit cart
    - redeem coupon
    error_messages:
      NOT_FOUND: We couldn't find the customer, one of the products or the coupon. Please check those details.
      CONFLICT: 'The order couldn''t be placed: a product has too few units left, or the coupon can''t be used, for example because it was spent or revoked.'
    tests:
    - request: CUS-128 wants to buy a kettle, express, using CPN-5520
      skill: place_order
      arguments:
        customer_id: CUS-128
        shipping_method: express
        coupon_code: CPN-5520
      within: 8
    dropped:
    - 'routing: “I''ll take three mugs, sent to my home” sent “Send 1200 cents back on order 10601 for a chipped mug” to place_order.'
    tried:
    - answer 6f8c8a on bdea89
  query_order:
    model: claude
    drafted_from: "3fa5e3"
    use_when: The user wants to look up one order's status and details by its order number.
    not_for:
    - case: finding orders without the order number
      use: find_orders_by_phone
    - case: locating a parcel by tracking number
      use: track_shipment
    paraphrases:
    - what's happening with my order?
    - has my purchase shipped yet?
    - how much did I pay for that purchase?
    - which address is this purchase going to?
    - why was this one cancelled? here's the confirmation number
    translations:
      zh:
      - 帮我查一下这个订单的状态
      - 我买的东西发货了吗
      - 这一单都买了些什么
      - 这笔订单付了多少钱
      - 下单好几天没动静，看看怎么回事
    triggers:
    - progress
    - receipt
    - line items
    - purchase summary
    - order reference
    tests:
    - request: Give me the rundown on ORD-73104
      skill: query_order
      arguments:
        order_id: ORD-73104
      within: 8
    dropped:
    - 'routing: “I bought something last week and have heard nothing” sent “have we reunded anything on ORD-1004” to query_order.'
    - 'routing: “see how much of this sale is still refundable” sent “have we reunded anything on ORD-1004” to query_order.'
    - 'routing: “show the items in this order” sent “show me all the customrs” to query_order.'
    tried:
    - answer ccff7b on 3fa5e3
  quote_shipping:
    model: claude
    drafted_from: f4371e
    use_when: The user wants a quote of the shipping cost and delivery time for a parcel of a given weight.
    not_for:
    - case: actually sending an order out
      use: ship_order
    - case: locating a parcel already sent
      use: track_shipment
    paraphrases:
    - how much is delivery?
    - what's the postage for a two kilo box?
    - how many days does standard shipping take?
    - estimate the express fee for this weight
    - I need it fast, what would rush delivery cost?
    - give me a shipping quote for 500 grams
    - work out the mailing charge before I buy
    - what would you charge to send something this heavy?
    translations:
      zh:
      - 运费要多少钱
      - 两公斤的包裹邮费怎么算
      - 普通配送一般几天能到
      - 我急着要，加急得花多少钱
      - 帮我估一下五百克的快递费
    triggers:
    - rates
    - postage calculator
    - transit time
    - carriage
    - expedited price
    tests:
    - request: Price up an 1800 gram parcel going express
      skill: quote_shipping
      arguments:
        weight_grams: 1800
        shipping_method: express
      within: 8
    tried:
    - answer 827293 on f4371e
  request_return:
    model: claude
    drafted_from: "3fdefd"
    use_when: The user wants to request a return, sending back a whole delivered order that is damaged, wrong or unwanted.
    not_for:
    - case: paying money back
      use: create_refund
    - case: checking on an existing return
      use: get_return
    paraphrases:
    - you delivered the wrong item
    - start a return for this purchase
    - it came yesterday but I don't want it anymore
    - open an RMA for this delivered order
    - the buyer got the goods and wants to mail them back
    translations:
      zh:
      - 我要申请退货
      - 收到的东西是坏的，想寄回去
      - 你们发错货了，我要退回
      - 货到了但不想要了，怎么退
      - 帮顾客把已签收的这单办个退货
    triggers:
    - defective
    - faulty
    - damaged on arrival
    - unwanted delivery
    error_messages:
      CONFLICT: 'Sorry, a return can''t be started: this order already has one, or it hasn''t been delivered yet.'
    tests:
    - request: 'ORD-41190 turned up damaged and needs to go back, add the comment: carafe is cracked'
      skill: request_return
      arguments:
        order_id: ORD-41190
        reason: damaged
        comment: carafe is cracked
      within: 8
    dropped:
    - 'routing: “I want to send this back” sent “reet my password” to request_return.'
    - 'routing: “return authorization” sent “reet my password” to request_return.'
    - 'routing: “how do I return what I received?” sent “reet my password” to request_return.'
    - 'routing: “my order arrived smashed, please take it back” sent “reet my password” to request_return.'
    tried:
    - answer 094b9a on 3fdefd
  revoke_coupon:
    model: claude
    drafted_from: ea2b71
    use_when: The user wants to revoke one unused coupon, withdrawing the discount code for good so it can never be spent.
    not_for:
    - case: seeing whether a code is valid
      use: check_coupon
    - case: calling off an order
      use: cancel_order
    paraphrases:
    - cancel this promo code
    - void the voucher we sent by mistake
    - can you permanently disable that discount code?
    - the code leaked, make sure nobody can use it
    - delete this unused coupon
    - we gave the voucher to the wrong person, take it back
    - kill that promo before it gets redeemed
    - how do I deactivate a customer's coupon?
    translations:
      zh:
      - 把这张优惠券作废
      - 代金券发错人了，帮我收回来
      - 折扣码泄露了，别让人再用
      - 能永久停用这个优惠码吗
      - 撤销那张还没用的券
    triggers:
    - invalidate
    - rescind
    - block code
    - remove voucher
    - annul
    error_messages:
      COUPON_NOT_FOUND: We couldn't find a coupon with that code, so nothing was revoked. Please check the code.
      CONFLICT: This coupon has already been spent on an order, so it can no longer be revoked.
    tests:
    - request: CPN-90417 should never have gone out, scrap it
      skill: revoke_coupon
      arguments:
        coupon_code: CPN-90417
      within: 8
    tried:
    - answer d074fd on ea2b71
  ship_order:
    model: claude
    drafted_from: "2e1adb"
    use_when: The user wants to ship one paid order, handing it to a carrier and getting its tracking number.
    not_for:
    - case: seeing where a parcel is
      use: track_shipment
    - case: estimating delivery cost and time
      use: quote_shipping
    paraphrases:
    - send this order out today
    - dispatch the package by courier
    - it's packed and paid, ready to go
    - mark this purchase as shipped
    - can you hand this one to the freight carrier?
    - fulfill this sale and give me a tracking number
    - put the customer's parcel in the post
    - get this box out the door
    translations:
      zh:
      - 给这个订单发货
      - 这单打包好了，交给快递吧
      - 能走邮政把这单寄出去吗
      - 安排出库并生成运单号
      - 顾客已经付款了，走货运发出去
    triggers:
    - fulfillment
    - create shipment
    - despatch
    - mail out
    - outbound
    error_messages:
      CONFLICT: This order can't be shipped because it has already gone out or was cancelled.
    tests:
    - request: Release ORD-88342 to the postal carrier
      skill: ship_order
      arguments:
        order_id: ORD-88342
        carrier: postal
      within: 8
    risk: 'Shipping cannot be undone: once the order is handed to a carrier, it can no longer be cancelled or redirected.'
    tried:
    - answer e2a9ea on 2e1adb
  track_shipment:
    model: claude
    drafted_from: "3c7c8f"
    use_when: The user wants to track one parcel by tracking number, seeing where it is and whether it has arrived.
    not_for:
    - case: an order's status by order number
      use: query_order
    - case: handing an order to a carrier
      use: ship_order
    paraphrases:
    - where is my package?
    - has the parcel been delivered yet?
    - trace this tracking number for me
    - my box was sent days ago and still isn't here
    - show the latest carrier scans
    - which carrier has my shipment right now?
    - is my delivery still in transit?
    - follow this consignment's journey so far
    translations:
      zh:
      - 我的快递到哪了
      - 用运单号查一下物流
      - 包裹送到了没有
      - 寄出好几天了还没收到件
      - 看看这个件的最新运输轨迹
    triggers:
    - waybill
    - whereabouts
    - logistics updates
    - locate parcel
    - delivery progress
    error_messages:
      SHIPMENT_NOT_FOUND: We couldn't find a parcel with that tracking number. Please check it for typos.
    tests:
    - request: How far has TRK-771204 got?
      skill: track_shipment
      arguments:
        tracking_number: TRK-771204
      within: 8
    tried:
    - answer b3299c on 3c7c8f
