openapi: 3.1.0
info:
  title: Shop
  version: 1.0.0
  description: >-
    Run a small online coffee shop: products and stock, orders, shipping, returns, refunds, coupons and customers.
    An order is paid when it is placed, then shipped, then delivered. All money is integer US cents.
servers:
  - url: http://127.0.0.1:8765
    description: Local demo server.
security:
  - apiKey: []
tags:
  - {name: product, description: What the shop sells and how many units are in stock.}
  - {name: order, description: "Placing, finding, changing and cancelling orders."}
  - {name: shipping, description: "Sending parcels, tracking them and quoting delivery costs."}
  - {name: return, description: Sending goods back after delivery.}
  - {name: refund, description: Paying money back to customers.}
  - {name: coupon, description: Single-use discount codes.}
  - {name: customer, description: Customer accounts and what they have spent.}

paths:
  /products:
    get:
      operationId: listProducts
      tags: [product]
      summary: Search the product catalog
      description: Browse what the shop sells, or look for products by name or category. Shows prices, not stock.
      parameters:
        - name: query
          in: query
          description: Text to look for in the product name, ignoring case.
          schema: {type: string, minLength: 1, maxLength: 200}
          example: espresso
        - name: category
          in: query
          description: Only products in this category.
          schema: {$ref: "#/components/schemas/Category"}
          example: coffee
      responses:
        "200":
          description: The matching products, which may be none.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: {type: array, description: Products in id order., items: {$ref: "#/components/schemas/Product"}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}

  /products/{product_id}:
    parameters:
      - $ref: "#/components/parameters/ProductId"
    get:
      operationId: getProduct
      tags: [product]
      summary: Get a product's details
      description: See what one product is, what it costs and what it weighs. To see how many are left, check its stock.
      responses:
        "200":
          description: The product.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Product"}
              example: {product_id: PRD-101, name: Espresso Beans 1 kg, category: coffee, price_cents: 2400, weight_grams: 1000}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/ProductNotFound"}

  /products/{product_id}/stock:
    parameters:
      - $ref: "#/components/parameters/ProductId"
    get:
      operationId: checkStock
      tags: [product]
      summary: Check how many units are in stock
      description: Find out whether a product is available or sold out, and how many are left to order.
      responses:
        "200":
          description: The current stock level.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stock"}
              example: {product_id: PRD-101, available: 40, in_stock: true}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/ProductNotFound"}

  /products/{product_id}/stock/adjustments:
    parameters:
      - $ref: "#/components/parameters/ProductId"
    post:
      operationId: adjustStock
      tags: [product]
      summary: Add or remove stock
      description: >-
        Record a supplier delivery, write off damaged goods or correct a miscount.
        Orders and cancellations change stock by themselves and need no adjustment.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [delta, reason]
              properties:
                delta:
                  type: integer
                  minimum: -10000
                  maximum: 10000
                  description: Units to add, or a negative number to remove. This is the change, not the new total.
                reason: {type: string, enum: [restock, damaged, recount], description: Why the stock changes.}
            example: {delta: 12, reason: restock}
      responses:
        "200":
          description: The stock level after the change.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stock"}
              example: {product_id: PRD-101, available: 52, in_stock: true}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/ProductNotFound"}
        "409":
          description: The change would take stock below zero (`insufficient_stock`).
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /orders:
    get:
      operationId: listOrders
      tags: [order]
      summary: List orders
      description: Go through the shop's orders a page at a time, newest first, such as all those waiting to be shipped.
      parameters:
        - name: status
          in: query
          description: Only orders with this status. Those waiting to be shipped are `paid`.
          schema: {$ref: "#/components/schemas/OrderStatus"}
          example: paid
        - name: limit
          in: query
          description: The most orders to put on one page.
          schema: {type: integer, minimum: 1, maximum: 100, default: 20}
          example: 10
        - name: cursor
          in: query
          description: The `next_cursor` of the previous page. Leave it out for the first page.
          schema: {type: string, pattern: "^cur_[0-9]{4,8}$"}
      responses:
        "200":
          description: One page of orders.
          content:
            application/json:
              schema:
                type: object
                required: [items, next_cursor]
                properties:
                  items: {type: array, description: "Orders, newest first.", items: {$ref: "#/components/schemas/Order"}}
                  next_cursor: {type: [string, "null"], description: "The cursor of the next page, or null on the last."}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
    post:
      operationId: placeOrder
      tags: [order]
      summary: Place an order
      description: Buy products for a customer. The customer is charged at once and the items are taken out of stock.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [customer_id, items, address]
              properties:
                customer_id: {$ref: "#/components/schemas/CustomerId"}
                items: {$ref: "#/components/schemas/Basket"}
                address: {$ref: "#/components/schemas/Address"}
                shipping_method: {$ref: "#/components/schemas/ShippingMethod"}
                coupon_code:
                  $ref: "#/components/schemas/CouponCode"
                  description: An active coupon that belongs to this customer. The order uses it up.
            example:
              customer_id: CUS-001
              items: [{product_id: PRD-101, quantity: 2}]
              address: {street: 12 Market Street, city: Springfield, postal_code: "62701"}
              shipping_method: standard
              coupon_code: CPN-5001
      responses:
        "201":
          description: The new order, already paid.
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
          links:
            ship:
              operationId: shipOrder
              description: Send the new order out.
              parameters: {order_id: "$response.body#/order_id"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404":
          description: The customer, a product or the coupon does not exist (`not_found`).
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "409":
          description: >-
            A product has too few units left (`insufficient_stock`), or the coupon is used, revoked or another
            customer's (`coupon_not_usable`). Nothing is charged.
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /orders/by-phone:
    get:
      operationId: findOrdersByPhone
      tags: [order]
      summary: Find orders by phone number
      description: Look up a customer's orders when they have lost the order number but can give their phone number.
      parameters:
        - name: phone
          in: query
          required: true
          description: The phone number on the customer's account, written like 202-555-0101.
          schema: {$ref: "#/components/schemas/Phone"}
          example: 202-555-0101
      responses:
        "200":
          description: The customer's orders. The list is empty if no customer has this number.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: {type: array, description: "Orders, newest first.", items: {$ref: "#/components/schemas/Order"}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}

  /orders/{order_id}:
    get:
      operationId: queryOrder
      tags: [order]
      summary: Look up an order's status and details
      description: >-
        See what was ordered, what was paid and whether the order has shipped, by its order number.
        To see where the parcel is, track the shipment.
      parameters:
        - name: order_id
          in: path
          required: true
          description: The number of the order to look up.
          schema: {$ref: "#/components/schemas/OrderId"}
          example: ORD-1001
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
              example:
                order_id: ORD-1001
                customer_id: CUS-001
                status: shipped
                items: [{product_id: PRD-101, name: Espresso Beans 1 kg, quantity: 2, unit_price_cents: 2400}]
                address: {street: 12 Market Street, city: Springfield, postal_code: "62701"}
                shipping_method: standard
                coupon_code: null
                subtotal_cents: 4800
                discount_cents: 0
                shipping_cents: 700
                total_cents: 5500
                refundable_cents: 5500
                tracking_number: TRK-7001
                cancel_reason: null
                created_at: "2025-03-01T09:00:00Z"
          links:
            track:
              operationId: trackShipment
              description: Follow the parcel once the order has shipped.
              parameters: {tracking_number: "$response.body#/tracking_number"}
            customer:
              operationId: getCustomer
              description: See who placed the order.
              parameters: {customer_id: "$response.body#/customer_id"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/OrderNotFound"}

  /orders/{order_id}/address:
    parameters:
      - $ref: "#/components/parameters/UnshippedOrderId"
    put:
      operationId: changeDeliveryAddress
      tags: [order]
      summary: Change an order's delivery address
      description: Send an order somewhere else, or fix a mistake in its address, before it ships.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Address"}
            example: {street: 48 Harbor Road, city: Riverton, postal_code: "82501", delivery_note: null}
      responses:
        "200":
          description: The order with its new address.
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/OrderNotFound"}
        "409": {$ref: "#/components/responses/OrderClosed"}

  /orders/{order_id}/cancel:
    parameters:
      - $ref: "#/components/parameters/UnshippedOrderId"
    post:
      operationId: cancelOrder
      tags: [order]
      summary: Cancel an order
      description: >-
        Call off an order that has not shipped yet and put its items back in stock.
        This cannot be undone, and the money goes back only when a refund is created.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                reason: {type: string, minLength: 1, maxLength: 200, description: Why the order is being cancelled.}
            example: {reason: Ordered by mistake}
      responses:
        "200":
          description: The cancelled order. A coupon spent on it stays used.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
              example:
                order_id: ORD-1002
                customer_id: CUS-002
                status: cancelled
                items:
                - {product_id: PRD-102, name: Paper Filters, quantity: 3, unit_price_cents: 600}
                address: {street: 7 Dock Lane, city: Riverton, postal_code: "82501", delivery_note: Ring twice}
                shipping_method: standard
                coupon_code: null
                subtotal_cents: 1800
                discount_cents: 0
                shipping_cents: 600
                total_cents: 2400
                refundable_cents: 2400
                tracking_number: null
                cancel_reason: Ordered by mistake
                created_at: "2025-03-01T10:00:00Z"
          links:
            refund:
              operationId: createRefund
              description: Pay back the order's `refundable_cents`.
              parameters: {order_id: "$response.body#/order_id"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/OrderNotFound"}
        "409":
          description: >-
            The order has already shipped (`already_shipped`), so request a return once it is delivered;
            or it was cancelled before (`already_cancelled`).
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /orders/{order_id}/shipment:
    parameters:
      - $ref: "#/components/parameters/UnshippedOrderId"
    post:
      operationId: shipOrder
      tags: [shipping]
      summary: Ship an order
      description: Hand a paid order to a carrier and get its tracking number. It can no longer be cancelled or redirected.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [carrier]
              properties:
                carrier: {$ref: "#/components/schemas/Carrier"}
            example: {carrier: postal}
      responses:
        "201":
          description: The new shipment.
          content: {application/json: {schema: {$ref: "#/components/schemas/Shipment"}}}
          links:
            track:
              operationId: trackShipment
              description: Follow the parcel.
              parameters: {tracking_number: "$response.body#/tracking_number"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/OrderNotFound"}
        "409": {$ref: "#/components/responses/OrderClosed"}

  /shipments/{tracking_number}:
    get:
      operationId: trackShipment
      tags: [shipping]
      summary: Track a parcel
      description: See where a package is now and whether it has arrived, by its tracking number.
      parameters:
        - name: tracking_number
          in: path
          required: true
          description: The parcel's tracking number, shown on the order once it ships. It is not the order number.
          schema: {$ref: "#/components/schemas/TrackingNumber"}
          example: TRK-7001
      responses:
        "200":
          description: The shipment and its journey so far.
          content: {application/json: {schema: {$ref: "#/components/schemas/Shipment"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404":
          description: No parcel has this tracking number (`not_found`).
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /shipping/quote:
    get:
      operationId: quoteShipping
      tags: [shipping]
      summary: Quote a shipping cost
      description: Find out what delivery would cost for a parcel of a given weight and how long it would take.
      parameters:
        - name: weight_grams
          in: query
          required: true
          description: Total weight of the goods in grams. Every started kilogram is charged.
          schema: {type: integer, minimum: 1, maximum: 1000000}
          example: 2000
        - name: shipping_method
          in: query
          description: How fast the parcel should travel.
          schema: {$ref: "#/components/schemas/ShippingMethod"}
          example: express
      responses:
        "200":
          description: The price and delivery time, which are the same for every address.
          content:
            application/json:
              schema:
                type: object
                required: [shipping_method, shipping_cents, estimated_days]
                properties:
                  shipping_method: {$ref: "#/components/schemas/ShippingMethod"}
                  shipping_cents: {type: integer, minimum: 0, description: The delivery charge in cents.}
                  estimated_days: {type: integer, minimum: 1, description: Working days from shipping to delivery.}
              example: {shipping_method: express, shipping_cents: 1600, estimated_days: 2}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}

  /orders/{order_id}/returns:
    parameters:
      - $ref: "#/components/parameters/DeliveredOrderId"
    post:
      operationId: requestReturn
      tags: [return]
      summary: Request a return
      description: >-
        Start sending a delivered order back because it is damaged, wrong or no longer wanted.
        A return covers the whole order, and the money goes back only when a refund is created.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [reason]
              properties:
                reason: {$ref: "#/components/schemas/ReturnReason"}
                comment: {type: string, minLength: 1, maxLength: 200, description: The problem in the customer's words.}
            example: {reason: damaged, comment: The kettle arrived dented}
      responses:
        "201":
          description: The new return. Stock does not change.
          content: {application/json: {schema: {$ref: "#/components/schemas/Return"}}}
          links:
            refund:
              operationId: createRefund
              description: Pay the customer back for the returned goods.
              parameters: {order_id: "$response.body#/order_id"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/OrderNotFound"}
        "409":
          description: >-
            The order already has a return (`return_exists`) or has not been delivered (`not_delivered`).
            An order that has not shipped can be cancelled instead.
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /returns/{return_id}:
    get:
      operationId: getReturn
      tags: [return]
      summary: Check on a return
      description: See whether goods that a customer is sending back have reached the shop.
      parameters:
        - name: return_id
          in: path
          required: true
          description: The id given when the return was requested.
          schema: {$ref: "#/components/schemas/ReturnId"}
          example: RET-3001
      responses:
        "200":
          description: The return.
          content: {application/json: {schema: {$ref: "#/components/schemas/Return"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404":
          description: No return has this id (`not_found`).
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /orders/{order_id}/refunds:
    parameters:
      - $ref: "#/components/parameters/DeliveredOrderId"
    post:
      operationId: createRefund
      tags: [refund]
      summary: Refund money to a customer
      description: >-
        Give a customer some or all of their money back for an order, whatever its status.
        This cannot be undone, and it neither cancels the order nor starts a return.
      parameters:
        - name: Idempotency-Key
          in: header
          description: A unique value that makes retrying safe. Sending it again returns the first refund and pays nothing more.
          schema: {type: string, pattern: "^[A-Za-z0-9_.:-]{1,128}$"}
          example: refund-ord-1003-a
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [amount_cents]
              properties:
                amount_cents:
                  type: integer
                  minimum: 1
                  description: The amount in cents, so 1250 is $12.50. At most the order's `refundable_cents`.
                reason: {type: string, minLength: 1, maxLength: 200, description: Why the money is being paid back.}
            example: {amount_cents: 1250, reason: Dented kettle}
      responses:
        "201":
          description: The new refund, or the first one if this request repeats an Idempotency-Key.
          content: {application/json: {schema: {$ref: "#/components/schemas/Refund"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/OrderNotFound"}
        "409":
          description: >-
            The order's refunds would add up to more than was paid (`refund_exceeds_payment`), or the
            Idempotency-Key was already used for another order or amount (`idempotency_conflict`).
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /refunds:
    get:
      operationId: listRefunds
      tags: [refund]
      summary: List refunds
      description: See what money has already been paid back, for one order or across the shop.
      parameters:
        - name: order_id
          in: query
          description: Only refunds for this order.
          schema: {$ref: "#/components/schemas/OrderId"}
          example: ORD-1004
      responses:
        "200":
          description: The matching refunds, which may be none.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: {type: array, description: "Refunds, newest first.", items: {$ref: "#/components/schemas/Refund"}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}

  /refunds/{refund_id}:
    get:
      operationId: getRefund
      tags: [refund]
      summary: Get a refund
      description: See how much one refund was for, and when and why it was paid.
      parameters:
        - name: refund_id
          in: path
          required: true
          description: The id given when the refund was created.
          schema: {$ref: "#/components/schemas/RefundId"}
          example: REF-4001
      responses:
        "200":
          description: The refund.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Refund"}
              example:
                refund_id: REF-4001
                order_id: ORD-1004
                amount_cents: 1200
                reason: Wrong mug sent
                created_at: "2025-03-01T20:00:00Z"
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404":
          description: No refund has this id (`not_found`).
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /coupons:
    post:
      operationId: issueCoupon
      tags: [coupon]
      summary: Issue a coupon to a customer
      description: Give a customer a discount code for money off one future order, as a thank-you or an apology.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Name the customer by `customer_id` or `email`. If both are given they must agree.
              additionalProperties: false
              required: [discount_cents]
              anyOf:
                - required: [customer_id]
                - required: [email]
              properties:
                customer_id: {$ref: "#/components/schemas/CustomerId"}
                email: {type: string, format: email, description: The email address on the customer's account.}
                discount_cents:
                  type: integer
                  minimum: 1
                  maximum: 10000
                  description: The discount in cents, so 500 is $5.00.
            example: {customer_id: CUS-002, discount_cents: 500}
      responses:
        "201":
          description: The new coupon.
          content: {application/json: {schema: {$ref: "#/components/schemas/Coupon"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/CustomerNotFound"}

  /coupons/{coupon_code}:
    parameters:
      - name: coupon_code
        in: path
        required: true
        description: The discount code the customer was given.
        schema: {$ref: "#/components/schemas/CouponCode"}
        example: CPN-5001
    get:
      operationId: checkCoupon
      tags: [coupon]
      summary: Check a coupon code
      description: Find out whether a discount code is still valid, whose it is and what it is worth, without using it up.
      responses:
        "200":
          description: The coupon. Only an `active` one can be spent.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Coupon"}
              example: {coupon_code: CPN-5001, customer_id: CUS-001, discount_cents: 500, status: active}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/CouponNotFound"}
    delete:
      operationId: revokeCoupon
      tags: [coupon]
      summary: Revoke a coupon
      description: Withdraw an unused discount code so that it can never be spent. This cannot be undone.
      responses:
        "204":
          description: The coupon is revoked, or already was.
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/CouponNotFound"}
        "409":
          description: The coupon has already been spent on an order (`coupon_used`).
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /customers:
    get:
      operationId: listCustomers
      tags: [customer]
      summary: Search customers
      description: Find customers by name, email or phone number, or see who has spent the most.
      parameters:
        - name: query
          in: query
          description: Text to look for in the name, email address or phone number, ignoring case.
          schema: {type: string, minLength: 1, maxLength: 200}
          example: cafe
        - name: min_spent_cents
          in: query
          description: Only customers whose total spend is at least this many cents.
          schema: {type: integer, minimum: 0}
          example: 5000
      responses:
        "200":
          description: The matching customers, which may be none.
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items:
                    type: array
                    description: Customers, biggest spender first.
                    items: {$ref: "#/components/schemas/Customer"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}

  /customers/{customer_id}:
    get:
      operationId: getCustomer
      tags: [customer]
      summary: Get a customer and their total spend
      description: See one customer's contact details and how much they have spent with the shop.
      parameters:
        - name: customer_id
          in: path
          required: true
          description: The id of the customer's account.
          schema: {$ref: "#/components/schemas/CustomerId"}
          example: CUS-001
      responses:
        "200":
          description: The customer.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Customer"}
              example:
                customer_id: CUS-001
                name: Corner Cafe
                email: corner.cafe@example.com
                phone: 202-555-0101
                total_spent_cents: 10600
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/CustomerNotFound"}

components:
  securitySchemes:
    apiKey: {type: apiKey, in: header, name: X-API-Key, description: The shop's API key.}

  parameters:
    ProductId:
      name: product_id
      in: path
      required: true
      description: The product's id, as shown in the catalog.
      schema: {$ref: "#/components/schemas/ProductId"}
      example: PRD-101
    UnshippedOrderId:
      name: order_id
      in: path
      required: true
      description: The number of an order that has not shipped yet.
      schema: {$ref: "#/components/schemas/OrderId"}
      example: ORD-1002
    DeliveredOrderId:
      name: order_id
      in: path
      required: true
      description: The number of the order the goods were bought in.
      schema: {$ref: "#/components/schemas/OrderId"}
      example: ORD-1003

  responses:
    BadRequest:
      description: The body is not valid JSON (`invalid_json`), or a field is missing, unknown or invalid (`invalid_request`).
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unauthorized:
      description: The X-API-Key header is missing or wrong (`unauthorized`).
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    ProductNotFound:
      description: No product has this id (`not_found`). Search the catalog by name to find it.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    OrderNotFound:
      description: No order has this number (`not_found`). Try finding it by the customer's phone number.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
          example: {code: not_found, message: Order ORD-9999 does not exist.}
    CouponNotFound:
      description: No coupon has this code (`not_found`).
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    CustomerNotFound:
      description: No customer matches (`not_found`). Search customers by name to find the account.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    OrderClosed:
      description: The order has already shipped (`already_shipped`) or was cancelled (`already_cancelled`).
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  schemas:
    ProductId: {type: string, pattern: "^PRD-[0-9]{3}$", description: A product id., examples: [PRD-101]}
    CustomerId: {type: string, pattern: "^CUS-[0-9]{3}$", description: A customer id., examples: [CUS-001]}
    OrderId: {type: string, pattern: "^ORD-[0-9]{4,8}$", description: An order number., examples: [ORD-1001]}
    TrackingNumber: {type: string, pattern: "^TRK-[0-9]{4,8}$", description: A tracking number., examples: [TRK-7001]}
    ReturnId: {type: string, pattern: "^RET-[0-9]{4,8}$", description: A return id., examples: [RET-3001]}
    RefundId: {type: string, pattern: "^REF-[0-9]{4,8}$", description: A refund id., examples: [REF-4001]}
    CouponCode: {type: string, pattern: "^CPN-[0-9]{4,8}$", description: A discount code., examples: [CPN-5001]}
    Phone: {type: string, pattern: "^[0-9]{3}-[0-9]{3}-[0-9]{4}$", description: A phone number., examples: [202-555-0101]}
    Category: {type: string, enum: [coffee, equipment, tableware], description: A section of the catalog.}
    OrderStatus: {type: string, enum: [paid, shipped, delivered, cancelled], description: How far the order has got.}
    ShippingMethod: {type: string, enum: [standard, express], default: standard, description: How fast the parcel travels.}
    Carrier: {type: string, enum: [postal, courier, freight], description: The service that carries the parcel.}
    ReturnReason: {type: string, enum: [damaged, wrong_item, unwanted], description: Why the goods are going back.}

    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string, description: A stable name for the problem.}
        message: {type: string, description: What went wrong in plain words.}

    Product:
      type: object
      required: [product_id, name, category, price_cents, weight_grams]
      properties:
        product_id: {$ref: "#/components/schemas/ProductId"}
        name: {type: string, description: The name in the catalog.}
        category: {$ref: "#/components/schemas/Category"}
        price_cents: {type: integer, minimum: 0, description: The price of one unit in cents.}
        weight_grams: {type: integer, minimum: 1, description: The shipping weight of one unit in grams.}

    Stock:
      type: object
      required: [product_id, available, in_stock]
      properties:
        product_id: {$ref: "#/components/schemas/ProductId"}
        available: {type: integer, minimum: 0, description: Units that can be ordered now.}
        in_stock: {type: boolean, description: False when the product is sold out.}

    Address:
      type: object
      description: Where the order is delivered.
      additionalProperties: false
      required: [street, city, postal_code]
      properties:
        street: {type: string, minLength: 1, maxLength: 200, description: Building number and street.}
        city: {type: string, minLength: 1, maxLength: 200, description: City or town.}
        postal_code: {type: string, pattern: "^[0-9]{5}$", description: Five-digit ZIP code., examples: ["62701"]}
        delivery_note:
          type: [string, "null"]
          minLength: 1
          maxLength: 200
          description: Instructions for the driver. When changing an address, null clears the note and leaving it out keeps it.

    Basket:
      type: array
      description: The products to buy and how many of each.
      minItems: 1
      maxItems: 50
      items:
        type: object
        additionalProperties: false
        required: [product_id, quantity]
        properties:
          product_id: {$ref: "#/components/schemas/ProductId"}
          quantity: {type: integer, minimum: 1, maximum: 100, description: How many units to buy.}

    Order:
      type: object
      required: [order_id, customer_id, status, items, address, shipping_method, coupon_code, subtotal_cents,
        discount_cents, shipping_cents, total_cents, refundable_cents, tracking_number, cancel_reason, created_at]
      properties:
        order_id: {$ref: "#/components/schemas/OrderId"}
        customer_id: {$ref: "#/components/schemas/CustomerId"}
        status: {$ref: "#/components/schemas/OrderStatus"}
        items:
          type: array
          description: What was bought.
          items:
            type: object
            required: [product_id, name, quantity, unit_price_cents]
            properties:
              product_id: {$ref: "#/components/schemas/ProductId"}
              name: {type: string, description: The product's name.}
              quantity: {type: integer, minimum: 1, description: Units bought.}
              unit_price_cents: {type: integer, minimum: 0, description: The price of one unit in cents.}
        address: {$ref: "#/components/schemas/Address"}
        shipping_method: {$ref: "#/components/schemas/ShippingMethod"}
        coupon_code: {type: [string, "null"], description: The coupon spent on the order if there was one.}
        subtotal_cents: {type: integer, minimum: 0, description: The price of the goods in cents.}
        discount_cents: {type: integer, minimum: 0, description: The coupon discount in cents. Never more than the subtotal.}
        shipping_cents: {type: integer, minimum: 0, description: The delivery charge in cents.}
        total_cents: {type: integer, minimum: 0, description: What was paid in cents after discount and shipping.}
        refundable_cents: {type: integer, minimum: 0, description: What was paid and not yet refunded in cents.}
        tracking_number: {type: [string, "null"], description: The parcel's tracking number. Null until the order ships.}
        cancel_reason: {type: [string, "null"], description: Why the order was cancelled if a reason was given.}
        created_at: {type: string, format: date-time, description: When the order was placed.}

    Shipment:
      type: object
      required: [tracking_number, order_id, carrier, status, events]
      properties:
        tracking_number: {$ref: "#/components/schemas/TrackingNumber"}
        order_id: {$ref: "#/components/schemas/OrderId"}
        carrier: {$ref: "#/components/schemas/Carrier"}
        status: {type: string, enum: [in_transit, delivered], description: Whether the parcel has arrived.}
        events:
          type: array
          description: The parcel's scans, oldest first.
          items:
            type: object
            required: [occurred_at, location, description]
            properties:
              occurred_at: {type: string, format: date-time, description: When the parcel was scanned.}
              location: {type: string, description: Where the parcel was.}
              description: {type: string, description: What happened to it.}

    Return:
      type: object
      required: [return_id, order_id, status, reason, comment, created_at]
      properties:
        return_id: {$ref: "#/components/schemas/ReturnId"}
        order_id: {$ref: "#/components/schemas/OrderId"}
        status: {type: string, enum: [requested, received], description: Whether the goods have reached the shop.}
        reason: {$ref: "#/components/schemas/ReturnReason"}
        comment: {type: [string, "null"], description: The problem in the customer's words.}
        created_at: {type: string, format: date-time, description: When the return was requested.}

    Refund:
      type: object
      required: [refund_id, order_id, amount_cents, reason, created_at]
      properties:
        refund_id: {$ref: "#/components/schemas/RefundId"}
        order_id: {$ref: "#/components/schemas/OrderId"}
        amount_cents: {type: integer, minimum: 1, description: The amount paid back in cents.}
        reason: {type: [string, "null"], description: Why the money was paid back.}
        created_at: {type: string, format: date-time, description: When the money was paid back.}

    Coupon:
      type: object
      required: [coupon_code, customer_id, discount_cents, status]
      properties:
        coupon_code: {$ref: "#/components/schemas/CouponCode"}
        customer_id: {$ref: "#/components/schemas/CustomerId"}
        discount_cents: {type: integer, minimum: 1, description: The most it takes off the price of the goods in cents.}
        status: {type: string, enum: [active, used, revoked], description: Whether the coupon can still be spent.}

    Customer:
      type: object
      required: [customer_id, name, email, phone, total_spent_cents]
      properties:
        customer_id: {$ref: "#/components/schemas/CustomerId"}
        name: {type: string, description: The name on the account.}
        email: {type: string, format: email, description: The contact email address.}
        phone: {$ref: "#/components/schemas/Phone"}
        total_spent_cents:
          type: integer
          minimum: 0
          description: Everything paid for orders, less refunds, in cents. A cancelled order counts until it is refunded.
