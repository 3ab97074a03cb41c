# Drafted by a language model and checked by `skillgen draft`. Review it, edit it if you like, and commit it.
format: 1
skills:
  adjust_stock:
    model: claude
    drafted_from: cf4d1f
    use_when: The user wants to adjust one product's stock, adding or removing units after a restock, damage or recount.
    not_for:
    - case: seeing the stock count
      use: check_stock
    paraphrases:
    - Add 50 bags of beans to inventory
    - The supplier just delivered more kettles
    - Write off three broken mugs
    - Our shelf count is two short of the system
    - How do I correct an inventory miscount?
    - Book in the new pallet of grinders
    - Adjust the stock down by five
    - Some cups got smashed in the warehouse
    translations:
      zh:
      - 新到五十包咖啡豆，登记入库
      - 仓库摔坏了三个杯子，报损一下
      - 盘点少了两件，改一下库存
      - 供应商补货到了，把数量加上
      - 把这件商品的库存减五个
    triggers:
    - replenish
    - shrinkage
    - stocktake
    - goods received
    - breakage
    error_messages:
      PRODUCT_NOT_FOUND: We couldn't find a product with that ID. Try searching the catalog by name.
      CONFLICT: That would take the stock below zero. Please check how many are left and remove fewer.
    tests:
    - request: Log a restock of 24 units for P-305
      skill: adjust_stock
      arguments:
        delta: 24
        reason: restock
      within: 8
    dropped:
    - 'tests: in “Log a restock of 24 units for P-305”: product_id must match the pattern ^PRD-[0-9]{3}$.'
    tried:
    - answer 8efced on cf4d1f
  cancel_order:
    model: claude
    drafted_from: d16f85
    use_when: The user wants to cancel one order that has not shipped yet.
    not_for:
    - case: paying money back
      use: create_refund
    - case: changing where an order goes
      use: change_delivery_address
    paraphrases:
    - I changed my mind, don't send it
    - I accidentally ordered the same thing twice
    - Can I call off my purchase before it ships?
    - Scrap this order, the buyer found it cheaper
    - Stop that purchase from going out
    - Void the sale I just put through
    - The customer wants to back out before dispatch
    translations:
      zh:
      - 帮我取消订单
      - 不想要了，别发货了
      - 不小心拍重了，撤掉一单
      - 还没发货的单子能取消吗
      - 下错单了，这单作废吧
    triggers:
    - withdraw order
    - abort purchase
    - undo order
    - cancellation
    error_messages:
      CONFLICT: Sorry, this order can no longer be cancelled. If it has already shipped, you can request a return once it is delivered.
    tests:
    - request: 'Drop order 10533, reason: bought by mistake'
      skill: cancel_order
      arguments:
        reason: bought by mistake
      within: 8
    dropped:
    - 'paraphrases: “Cancel my order” repeats the summary or another request.'
    - 'tests: in “Drop order 10533, reason: bought by mistake”: order_id must match the pattern ^ORD-[0-9]{4,8}$.'
    tried:
    - answer c3ca07 on d16f85
  change_delivery_address:
    model: claude
    drafted_from: "83f686"
    use_when: The user wants to change one order's delivery address before it ships.
    not_for:
    - case: calling off the order
      use: cancel_order
    - case: seeing an order's current address
      use: query_order
    paraphrases:
    - Send my order to my office instead
    - I typed the wrong street at checkout
    - Change the delivery address on this order
    - Can you fix the zip code before it ships?
    - We just moved, deliver it to the new place
    - Redirect my purchase to my mom's house
    - Update the shipping details with a note for the driver
    - I left my apartment number off the order
    translations:
      zh:
      - 帮我改一下收货地址
      - 地址填错了，还没发货能改吗
      - 这单改寄到公司吧
      - 我搬家了，请送到新地址
      - 订单上的门牌号和邮编写错了
    triggers:
    - reroute
    - postcode
    - destination
    - ship-to
    - correct address
    error_messages:
      CONFLICT: Sorry, this order has already shipped or was cancelled, so its address can't be changed.
    tests:
    - request: Order 10517 should go to 8 Elm Road, Denver, 80202
      skill: change_delivery_address
      arguments:
        street: "8 Elm Road"
        city: Denver
        postal_code: "80202"
    dropped:
    - 'tests: in “Order 10517 should go to 8 Elm Road, Denver, 80202”: order_id must match the pattern ^ORD-[0-9]{4,8}$.'
    tried:
    - answer 8e92c2 on 83f686
  check_coupon:
    model: claude
    drafted_from: ec1ab7
    use_when: 'The user wants to check one coupon code: whether it is valid, whose it is and its worth.'
    not_for:
    - case: withdrawing a code
      use: revoke_coupon
    - case: giving out a new code
      use: issue_coupon
    paraphrases:
    - Is this promo code still good?
    - How much is my voucher worth?
    - Check this coupon without using it
    - Who does this discount code belong to?
    - My code didn't work at checkout, why?
    - Has this voucher already been redeemed?
    - I found an old coupon and wonder if it works
    - Verify the code this shopper gave me
    translations:
      zh:
      - 这张优惠券还能用吗
      - 查一下这个优惠码能抵多少钱
      - 这张券是谁的
      - 我的代金券是不是已经用过了
      - 帮我验一下这个折扣码有没有效
    triggers:
    - validate
    - coupon status
    - face value
    - usable
    error_messages:
      COUPON_NOT_FOUND: We couldn't find a coupon with that code. Please check the spelling.
    tests:
    - request: Can SAVE-7K2 still be spent?
      skill: check_coupon
      within: 8
    dropped:
    - 'tests: in “Can SAVE-7K2 still be spent?”: coupon_code must match the pattern ^CPN-[0-9]{4,8}$.'
    tried:
    - answer 4f0496 on ec1ab7
  check_stock:
    model: claude
    drafted_from: "2a2a36"
    use_when: The user wants to check how many units of one product are in stock.
    not_for:
    - case: changing the stock count
      use: adjust_stock
    - case: a product's price and weight
      use: get_product
    paraphrases:
    - Is this in stock?
    - How many mugs are left?
    - Has the grinder sold out?
    - I need twenty of these, do you have enough?
    - Check the inventory on this item
    - Is that kettle available right now?
    - Are we running low on these beans?
    - Tell me the quantity on hand
    translations:
      zh:
      - 这个还有货吗
      - 杯子还剩多少个
      - 这款是不是卖完了
      - 查一下这件商品的库存
      - 我要二十件，现货够不够
    triggers:
    - availability
    - remaining units
    - stock level
    - supply
    error_messages:
      PRODUCT_NOT_FOUND: We couldn't find a product with that ID. Try searching the catalog by name.
    tests:
    - request: Any P-207 still on the shelf?
      skill: check_stock
    dropped:
    - 'tests: in “Any P-207 still on the shelf?”: product_id must match the pattern ^PRD-[0-9]{3}$.'
    tried:
    - answer 146201 on 2a2a36
  create_refund:
    model: claude
    drafted_from: "8e37f4"
    use_when: The user wants to refund a customer some or all of the money for one order.
    not_for:
    - case: sending delivered goods back
      use: request_return
    - case: calling off an unshipped order
      use: cancel_order
    paraphrases:
    - I want my money back
    - Refund this order in full
    - Give the customer $5 back for the late delivery
    - Can I get a partial refund?
    - We overcharged her, pay back the difference
    - The return arrived, so reimburse the buyer
    - My order was cancelled, now repay me
    - Reverse the charge on this purchase
    translations:
      zh:
      - 我要退款
      - 把这单的钱全退给顾客
      - 能先退一部分钱吗
      - 多收了十块，把差价退回去
      - 退货收到了，把钱退给买家吧
    triggers:
    - repayment
    - credit back
    - issue refund
    - compensate
    error_messages:
      CONFLICT: This refund couldn't be made, possibly because the order's refunds would add up to more than was paid. Please check what has already been refunded.
    tests:
    - request: Send 1200 cents back on order 10601 for a chipped mug
      skill: create_refund
      arguments:
        amount_cents: 1200
        reason: chipped mug
      within: 8
    dropped:
    - 'tests: in “Send 1200 cents back on order 10601 for a chipped mug”: order_id must match the pattern ^ORD-[0-9]{4,8}$.'
    tried:
    - answer 719778 on 8e37f4
  find_orders_by_phone:
    model: claude
    drafted_from: "2ecf51"
    use_when: The user wants to find one customer's orders by phone number, without an order number.
    not_for:
    - case: looking up an order by its number
      use: query_order
    - case: all the shop's orders
      use: list_orders
    paraphrases:
    - I lost my order number, can you use my phone?
    - Find orders under this mobile number
    - What has this caller bought from us?
    - Look up my purchases with my cell number
    - The customer only has a telephone number
    - I can't find my confirmation, here's my mobile
    - Is there anything ordered under this number I'm calling from?
    - Pull her purchase history by phone
    translations:
      zh:
      - 订单号忘了，能用手机号查吗
      - 查一下这个手机号下的订单
      - 顾客只报了电话，帮忙找找单子
      - 这个号码买过什么东西
      - 用我的电话号码找购买记录
    triggers:
    - forgot order ID
    - caller ID
    - contact number
    - missing reference
    tests:
    - request: Anything bought under 555-0142?
      skill: find_orders_by_phone
      within: 8
    dropped:
    - 'tests: in “Anything bought under 555-0142?”: phone must match the pattern ^[0-9]{3}-[0-9]{3}-[0-9]{4}$.'
    tried:
    - answer dd9864 on 2ecf51
  get_customer:
    model: claude
    drafted_from: ccc312
    use_when: The user wants to get one customer's contact details and total spend.
    not_for:
    - case: searching customers by name or spend
      use: list_customers
    paraphrases:
    - How much has this customer spent with us?
    - Show this shopper's profile
    - What's the phone number on her account?
    - I need to email this buyer, what's his email?
    - Who does this customer ID belong to?
    - Pull up one client's contact details
    - What's my total spend at the shop?
    - Get the customer record for this account
    translations:
      zh:
      - 这位顾客一共消费了多少钱
      - 看一下这个客户的资料
      - 这个买家的电话和邮箱是什么
      - 这个客户编号是谁的
      - 查查我在店里的累计消费
    triggers:
    - lifetime value
    - account info
    - purchase total
    - contact card
    error_messages:
      CUSTOMER_NOT_FOUND: We couldn't find that customer. Try searching by name to find their account.
    tests:
    - request: Tell me about customer C-204
      skill: get_customer
      within: 8
    dropped:
    - 'tests: in “Tell me about customer C-204”: customer_id must match the pattern ^CUS-[0-9]{3}$.'
    tried:
    - answer 4523ad on ccc312
  get_product:
    model: claude
    drafted_from: "0babb8"
    use_when: 'The user wants to get one product''s details: what it is, its price and its weight.'
    not_for:
    - case: searching the catalog
      use: list_products
    - case: whether a product is in stock
      use: check_stock
    paraphrases:
    - How much does this item cost?
    - What does this grinder weigh?
    - Show the details for this product
    - I have a SKU and don't know what it is
    - Which category is this item in?
    - Give me the specs on that kettle
    - Price check on this one, please
    - Open the listing for this item number
    translations:
      zh:
      - 这个商品多少钱
      - 这台磨豆机有多重
      - 看一下这件商品的详情
      - 这个货号是什么东西
      - 这款属于哪个分类
    triggers:
    - unit price
    - product page
    - how heavy
    - item info
    error_messages:
      PRODUCT_NOT_FOUND: We couldn't find a product with that ID. Try searching the catalog by name.
    tests:
    - request: Tell me about product P-118
      skill: get_product
      within: 8
    dropped:
    - 'tests: in “Tell me about product P-118”: product_id must match the pattern ^PRD-[0-9]{3}$.'
    tried:
    - answer e2bcb6 on 0babb8
  get_refund:
    model: claude
    drafted_from: "7611d5"
    use_when: The user wants to get one refund's amount, date and reason by its ID.
    not_for:
    - case: all refunds of an order or the shop
      use: list_refunds
    - case: checking on returned goods
      use: get_return
    paraphrases:
    - How much was this refund for?
    - When was that reimbursement paid?
    - Look up this refund number
    - Why did we make this particular repayment?
    - I have a refund reference and need the details
    - Which order does this refund belong to?
    - Show the reason recorded on that refund
    - Open the record for this one payback
    translations:
      zh:
      - 这笔退款退了多少钱
      - 按退款单号查一下详情
      - 那笔钱是什么时候退的
      - 这笔退款的原因是什么
      - 这个退款编号对应哪个订单
    triggers:
    - refund receipt
    - refund date
    - credit note
    error_messages:
      REFUND_NOT_FOUND: We couldn't find a refund with that ID. Please check it and try again.
    tests:
    - request: Tell me about refund RF-88
      skill: get_refund
      within: 8
    dropped:
    - 'tests: in “Tell me about refund RF-88”: refund_id must match the pattern ^REF-[0-9]{4,8}$.'
    tried:
    - answer 895746 on 7611d5
  get_return:
    model: claude
    drafted_from: "6bde05"
    use_when: The user wants to check on one return, to see whether the goods have reached the shop.
    not_for:
    - case: starting a return
      use: request_return
    - case: details of a refund
      use: get_refund
    paraphrases:
    - Did you receive what I sent back?
    - Check the status of my return
    - Has the returned grinder reached the warehouse?
    - I mailed it back last week and heard nothing
    - Look up this RMA number
    - What reason did the customer give on this return?
    - When was this return opened?
    - Are those goods back with us yet?
    translations:
      zh:
      - 我退的货你们收到了吗
      - 查一下退货进度
      - 寄回去的东西到仓库没有
      - 这个退货单现在是什么状态
      - 上周退回去的，怎么还没消息
    triggers:
    - return progress
    - return received
    - inbound goods
    error_messages:
      RETURN_NOT_FOUND: We couldn't find a return with that ID. Please check it and try again.
    tests:
    - request: Any news on return RT-52?
      skill: get_return
      within: 8
    dropped:
    - 'tests: in “Any news on return RT-52?”: return_id must match the pattern ^RET-[0-9]{4,8}$.'
    tried:
    - answer 0628cf on 6bde05
  issue_coupon:
    model: claude
    drafted_from: c14fb9
    use_when: The user wants to issue one customer a coupon, a discount code for money off a future order.
    not_for:
    - case: paying money back for an order
      use: create_refund
    - case: checking an existing code
      use: check_coupon
    paraphrases:
    - Give this customer $10 off their next order
    - Issue a coupon as an apology
    - Can we make a voucher for a loyal shopper?
    - She waited ages, offer her something off next time
    - Generate a promo code for this email address
    - Thank him with a five dollar discount
    - I need a goodwill voucher for an unhappy buyer
    - Hook this regular up with a money-off code
    translations:
      zh:
      - 给这位顾客发一张十元优惠券
      - 送张代金券表示歉意
      - 能给老客户一个折扣码吗
      - 让客人久等了，补偿一张券下次用
      - 给这个邮箱的用户发个优惠码
    triggers:
    - compensation
    - reward
    - gift
    - grant discount
    error_messages:
      NOT_FOUND: We couldn't find that customer. Try searching by name to find their account.
    tests:
    - request: Treat ana@example.com to 750 cents off a future purchase
      skill: issue_coupon
      arguments:
        email: ana@example.com
        discount_cents: 750
      within: 8
    tried:
    - answer 3e64a8 on c14fb9
  list_customers:
    model: claude
    drafted_from: df3330
    use_when: The user wants to search or list customers, by name or by a minimum amount spent.
    not_for:
    - case: one customer's details by ID
      use: get_customer
    - case: a customer's orders by phone
      use: find_orders_by_phone
    paraphrases:
    - Who are our big spenders?
    - Show everyone who shops with us
    - Which buyers have spent over $500?
    - List all our customers with their emails
    - Do we have an account for someone called Chen?
    translations:
      zh:
      - 找一下姓王的顾客
      - 哪些客户消费超过五百元
      - 列出店里所有客户
      - 我们的大客户都有谁
      - 只知道买家名字，帮我搜搜账号
    triggers:
    - directory
    tests:
    - request: Bring up people matching Patel who spent at least 20000 cents
      skill: list_customers
      arguments:
        query: Patel
        min_spent_cents: 20000
      within: 8
    dropped:
    - 'routing: “Search our clients for Smith” sent “are you hiring” to list_customers.'
    - 'routing: “VIPs” sent “are you hiring” to list_customers.'
    - 'routing: “members” sent “are you hiring” to list_customers.'
    - 'routing: “customer base” sent “are you hiring” to list_customers.'
    - 'routing: “contacts” sent “are you hiring” to list_customers.'
    - 'routing: “Find a customer named Maria” sent “are you hiring” to list_customers.'
    - 'routing: “I only know the shopper''s surname” sent “are you hiring” to list_customers.'
    tried:
    - answer a04a3c on df3330
  list_orders:
    model: claude
    drafted_from: d0d2cb
    use_when: The user wants to list the whole shop's orders, newest first, optionally by status.
    not_for:
    - case: one order by its number
      use: query_order
    - case: one customer's orders by phone
      use: find_orders_by_phone
    paraphrases:
    - Show the latest orders
    - What's still waiting to be shipped?
    - List all cancelled orders
    - I'm packing today and need the paid queue
    - Which purchases have been delivered?
    - Give me the shop's ten most recent sales
    - Have any new orders come in?
    - Go to the next page of sales
    translations:
      zh:
      - 看看店里最近的订单
      - 还有哪些单子没发货
      - 列出所有已取消的订单
      - 有新订单进来吗
      - 把已送达的单子都调出来
    triggers:
    - backlog
    - unfulfilled
    - order book
    - transactions
    tests:
    - request: Bring up 15 orders marked shipped
      skill: list_orders
      arguments:
        status: shipped
        limit: 15
    tried:
    - answer 025fa2 on d0d2cb
  list_products:
    model: claude
    drafted_from: "3066ef"
    use_when: The user wants to browse or search the product catalog by name or category, with prices.
    not_for:
    - case: details of one product
      use: get_product
    - case: how many units are left
      use: check_stock
    paraphrases:
    - What do you sell?
    - Show me your coffees and their prices
    - Do you carry grinders?
    - I'm looking for a mug as a gift
    - Browse the tableware section
    - Search the catalog for kettles
    - What brewing equipment can I choose from?
    - Let me see the full price list
    translations:
      zh:
      - 你们店都卖些什么
      - 看看有哪些咖啡豆
      - 有没有卖磨豆机的
      - 搜一下手冲壶
      - 把餐具类的商品和价格列出来
    triggers:
    - merchandise
    - range
    - assortment
    - goods
    - menu
    tests:
    - request: Find anything called espresso under coffee
      skill: list_products
      arguments:
        query: espresso
        category: coffee
      within: 8
    tried:
    - answer 22b1e3 on 3066ef
  list_refunds:
    model: claude
    drafted_from: "9aaf25"
    use_when: The user wants to list refunds already paid, for one order or across the shop.
    not_for:
    - case: one refund by its ID
      use: get_refund
    - case: paying a new refund
      use: create_refund
    paraphrases:
    - Show all the refunds we've paid
    - Has this order been refunded already?
    - What money have we given back to customers?
    - I'm doing the books and need every reimbursement
    - List the refunds on this purchase
    - Did we pay this order back twice?
    - Pull up the shop's refund history
    - How much has gone back on this order so far?
    translations:
      zh:
      - 看看店里所有的退款记录
      - 这个订单退过款吗
      - 这单一共退了几笔钱
      - 对账要用，把退款明细列出来
      - 我们都给顾客退过哪些钱
    triggers:
    - refund log
    - repayments
    - refund report
    - credits issued
    tests:
    - request: Every repayment made against order 10622, please
      skill: list_refunds
      within: 8
    dropped:
    - 'tests: in “Every repayment made against order 10622, please”: order_id must match the pattern ^ORD-[0-9]{4,8}$.'
    tried:
    - answer 0583df on 9aaf25
  place_order:
    model: claude
    drafted_from: bdea89
    use_when: The user wants to place an order, buying products for a customer who is charged at once.
    not_for:
    - case: handing an existing order to a carrier
      use: ship_order
    - case: browsing products
      use: list_products
    paraphrases:
    - I'd like to buy two bags of coffee
    - Place an order for this customer
    - Check out with my promo code
    - Can I order a grinder with express delivery?
    - I'll take three mugs, sent to my home
    - A caller wants to purchase the kettle
    - Ring up these items for her
    - We're out of beans at home, get me another bag
    translations:
      zh:
      - 我要买两包咖啡豆
      - 帮这位顾客下个单
      - 用我的优惠券结账
      - 来一台磨豆机，要加急配送
      - 拍三个杯子寄到我家
    triggers:
    - new sale
    - checkout
    - cart
    - redeem coupon
    error_messages:
      NOT_FOUND: We couldn't find the customer, one of the products or the coupon. Please check them and try again.
      CONFLICT: 'The order couldn''t be placed: a product has too few units left, or the coupon can''t be used, for example because it is spent or revoked.'
    tests:
    - request: Put through a purchase for C-311, express, using code SAVE-4M
      skill: place_order
      arguments:
        shipping_method: express
      within: 8
    dropped:
    - 'tests: in “Put through a purchase for C-311, express, using code SAVE-4M”: customer_id must match the pattern ^CUS-[0-9]{3}$.'
    - 'tests: in “Put through a purchase for C-311, express, using code SAVE-4M”: coupon_code must match the pattern ^CPN-[0-9]{4,8}$.'
    tried:
    - answer e4e5d2 on bdea89
  query_order:
    model: claude
    drafted_from: "3fa5e3"
    use_when: The user wants to look up one order's status and details by its order number.
    not_for:
    - case: finding orders by phone number
      use: find_orders_by_phone
    - case: locating a parcel by tracking number
      use: track_shipment
    paraphrases:
    - What's the status of my order?
    - Has my purchase shipped yet?
    - Show what was in this order
    - How much did I pay for that purchase?
    - Which address is this order going to?
    - Pull up the details for this order number
    translations:
      zh:
      - 查一下我的订单状态
      - 我买的东西发货了吗
      - 这一单都买了些什么
      - 这个订单付了多少钱
      - 按订单号看看详情
    triggers:
    - receipt
    - order summary
    - line items
    - confirmation number
    tests:
    - request: What's happening with order 10482?
      skill: query_order
      within: 8
    dropped:
    - 'tests: in “What''s happening with order 10482?”: order_id must match the pattern ^ORD-[0-9]{4,8}$.'
    - 'routing: “How much of this order is still refundable?” sent “hey, have we refunded anything on ORD-1004” to query_order.'
    - 'routing: “I ordered last week and haven''t heard anything” sent “hey, have we refunded anything on ORD-1004” to query_order.'
    tried:
    - answer 28279d on 3fa5e3
  quote_shipping:
    model: claude
    drafted_from: f4371e
    use_when: The user wants a quote of shipping cost and delivery time for a parcel of a given weight.
    not_for:
    - case: sending an order out
      use: ship_order
    - case: locating a parcel already sent
      use: track_shipment
    paraphrases:
    - How much is delivery?
    - What's the postage on a two kilo box?
    - How many days does standard shipping take?
    - Quote me express for 500 grams
    - I need it fast, what would that cost to send?
    - Estimate the freight charge before I buy
    - Work out the delivery fee for this weight
    - What are your rates for a heavy parcel?
    translations:
      zh:
      - 运费要多少钱
      - 两公斤的包裹邮费怎么算
      - 普通配送一般几天能到
      - 寄加急要花多少
      - 下单前帮我估一下快递费
    triggers:
    - shipping calculator
    - transit time
    - carriage
    - lead time
    tests:
    - request: Price up sending 1500 grams by express
      skill: quote_shipping
      arguments:
        weight_grams: 1500
        shipping_method: express
      within: 8
    tried:
    - answer 2409c6 on f4371e
  request_return:
    model: claude
    drafted_from: "3fdefd"
    use_when: The user wants to request a return of a whole delivered order that is damaged, wrong or unwanted.
    not_for:
    - case: paying money back
      use: create_refund
    - case: checking on an existing return
      use: get_return
    paraphrases:
    - My grinder arrived broken
    - Start a return for this order
    - It came yesterday but I don't want it anymore
    - How do I return what was delivered?
    - The mugs showed up cracked, please take them back
    translations:
      zh:
      - 我要退货
      - 收到的杯子是碎的，想寄回去
      - 发错东西了，怎么退回
      - 货到了但不想要了
      - 帮顾客申请整单退货
    triggers:
    - defective
    - faulty goods
    error_messages:
      CONFLICT: A return can't be started because this order already has one or hasn't been delivered yet.
    tests:
    - request: Order 10644 came damaged and needs to go back
      skill: request_return
      arguments:
        reason: damaged
      within: 8
    dropped:
    - 'tests: in “Order 10644 came damaged and needs to go back”: order_id must match the pattern ^ORD-[0-9]{4,8}$.'
    - 'routing: “I want to send this back” sent “reet my password” to request_return.'
    - 'routing: “return authorization” sent “reet my password” to request_return.'
    - 'routing: “ship back” sent “reet my password” to request_return.'
    - 'routing: “Open an RMA for this customer” sent “reet my password” to request_return.'
    - 'routing: “You sent me the wrong item” sent “reet my password” to request_return.'
    tried:
    - answer eab7f6 on 3fdefd
  revoke_coupon:
    model: claude
    drafted_from: ea2b71
    use_when: The user wants to revoke one unused coupon so that its discount code can never be spent.
    not_for:
    - case: checking whether a code is valid
      use: check_coupon
    - case: calling off an order
      use: cancel_order
    paraphrases:
    - Void this voucher
    - Revoke the coupon I just sent
    - That promo code went to the wrong person
    - How do I deactivate a discount code?
    - This code leaked, make sure nobody can use it
    - Cancel her unused coupon
    - Take back that money-off voucher
    - Kill the duplicate promo code
    translations:
      zh:
      - 把这张优惠券作废
      - 券发错人了，帮我收回来
      - 怎么停用这个折扣码
      - 优惠码泄露了，别让人再用
      - 撤销那张还没用的代金券
    triggers:
    - invalidate
    - disable
    - delete coupon
    - rescind
    error_messages:
      COUPON_NOT_FOUND: We couldn't find a coupon with that code. Please check the spelling.
      CONFLICT: This coupon has already been spent on an order, so it can't be revoked.
    tests:
    - request: SORRY-9QX must never be redeemed
      skill: revoke_coupon
      within: 8
    dropped:
    - 'tests: in “SORRY-9QX must never be redeemed”: coupon_code must match the pattern ^CPN-[0-9]{4,8}$.'
    tried:
    - answer 45cee3 on ea2b71
  ship_order:
    model: claude
    drafted_from: "2e1adb"
    use_when: The user wants to ship one paid order by handing it to a carrier and getting a tracking number.
    not_for:
    - case: locating a parcel already sent
      use: track_shipment
    - case: pricing a delivery
      use: quote_shipping
    paraphrases:
    - Dispatch it by courier
    - The box is packed and ready to go out
    - Mark this purchase as sent
    - Can we send this one out by freight?
    - Fulfill the order and give me its tracking number
    - Hand this parcel over to the postal service
    - Get this paid order out the door
    translations:
      zh:
      - 把这个订单发货
      - 打包好了，交给快递吧
      - 这单走邮政寄出去
      - 安排出库并生成运单号
      - 这单已付款，用货运发走
    triggers:
    - fulfillment
    - mail out
    - create shipment
    - consign
    error_messages:
      CONFLICT: This order has already shipped or was cancelled, so it can't be shipped now.
    tests:
    - request: Send order 10671 off via postal
      skill: ship_order
      arguments:
        carrier: postal
      within: 8
    risk: 'Shipping cannot be undone: once handed to a carrier, the order can no longer be cancelled or redirected.'
    dropped:
    - 'paraphrases: “Ship this order” repeats the summary or another request.'
    - 'tests: in “Send order 10671 off via postal”: order_id must match the pattern ^ORD-[0-9]{4,8}$.'
    tried:
    - answer 334b54 on 2e1adb
  track_shipment:
    model: claude
    drafted_from: "3c7c8f"
    use_when: The user wants to track one shipment by tracking number, to see where the parcel is.
    not_for:
    - case: an order's status by order number
      use: query_order
    - case: sending an order out
      use: ship_order
    paraphrases:
    - Where is my package?
    - Has the box been delivered yet?
    - My delivery still hasn't turned up
    - Show the latest scans for this tracking number
    - Which carrier has my package?
    - Is my shipment still in transit?
    - Follow this parcel's journey so far
    translations:
      zh:
      - 我的快递到哪了
      - 查一下物流信息
      - 这个运单号签收了吗
      - 包裹怎么还没送到
      - 看看这个快递单号的轨迹
    triggers:
    - waybill
    - trace
    - courier updates
    - delivery progress
    error_messages:
      SHIPMENT_NOT_FOUND: We couldn't find a parcel with that tracking number. Please check it and try again.
    tests:
    - request: Locate TRK90417 for me
      skill: track_shipment
    dropped:
    - 'paraphrases: “Track this parcel” repeats the summary or another request.'
    - 'tests: in “Locate TRK90417 for me”: tracking_number must match the pattern ^TRK-[0-9]{4,8}$.'
    tried:
    - answer 307bd7 on 3c7c8f
