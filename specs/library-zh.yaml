openapi: 3.0.3
info:
  title: 图书馆借阅服务
  version: 1.0.0
  description: 供读者查找馆藏，办理借书、续借、还书，取消预约和缴纳罚款。金额单位均为人民币元。
servers:
  - url: http://127.0.0.1:8766
    description: 本地演示地址
security:
  - bearerAuth: []
tags:
  - {name: 图书, description: 查找馆藏，查看图书信息。}
  - {name: 借阅, description: 借书、续借和还书。}
  - {name: 预约, description: 管理正在排队的预约。}
  - {name: 罚款, description: 缴纳逾期罚款。}

paths:
  /books:
    get:
      operationId: searchBooks
      tags: [图书]
      summary: 搜索图书
      description: 按书名或主题找书，看看图书馆有没有想看的书。
      parameters:
        - name: keyword
          in: query
          required: true
          description: 书名或主题中的关键词。
          schema: {type: string, minLength: 1, maxLength: 50}
          example: 天文
        - name: category
          in: query
          description: 只在这个分类里查找。
          schema: {$ref: "#/components/schemas/Category"}
          example: 科普
        - name: available_only
          in: query
          description: 是否只显示现在能借的书。
          schema: {type: boolean, default: false}
          example: true
      responses:
        "200":
          description: 符合条件的图书，没有找到时为空列表。
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Book"}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}

  /books/{book_id}:
    get:
      tags: [图书]
      summary: 查看图书详情
      description: 查看一本书放在哪个书架，还剩几本可以借。
      parameters:
        - name: book_id
          in: path
          required: true
          description: 图书编号，可以从搜索结果中获得。
          schema: {$ref: "#/components/schemas/BookId"}
          example: B10001
      responses:
        "200":
          description: 图书详情。
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Book"}
              example: {book_id: B10001, title: 天文学入门, category: 科普, shelf: 三楼东区 12 架, available_copies: 2}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}

  /loans:
    post:
      operationId: borrowBook
      tags: [借阅]
      summary: 借书
      description: 为当前读者借出一本书。有罚款没交清时不能借书。
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [book_id]
              properties:
                book_id: {$ref: "#/components/schemas/BookId"}
                days: {type: integer, minimum: 1, maximum: 30, default: 30, description: 借阅天数。}
            example: {book_id: B10001, days: 14}
      responses:
        "201":
          description: 借书成功，返回借阅记录。
          content: {application/json: {schema: {$ref: "#/components/schemas/Loan"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409":
          description: 这本书已全部借出，或读者还有罚款没交清。
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /loans/{loan_id}/renew:
    post:
      tags: [借阅]
      summary: 续借图书
      description: 书还没看完时，把应还日期延后 30 天。每次借阅最多续借两次。
      parameters:
        - $ref: "#/components/parameters/LoanId"
      responses:
        "200":
          description: 续借成功，借阅记录中是新的应还日期。
          content: {application/json: {schema: {$ref: "#/components/schemas/Loan"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409":
          description: 续借次数已用完，或这本书已逾期、已归还、已被其他读者预约。
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /loans/{loan_id}/return:
    post:
      operationId: returnBook
      tags: [借阅]
      summary: 还书
      description: 归还借走的书。逾期归还会产生罚款，每天 0.10 元。
      parameters:
        - $ref: "#/components/parameters/LoanId"
      responses:
        "200":
          description: 还书成功。如有逾期，借阅记录中会带上罚款单号和金额。
          content: {application/json: {schema: {$ref: "#/components/schemas/Loan"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409":
          description: 这本书已经还过了。
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /reservations/{reservation_id}:
    delete:
      tags: [预约]
      summary: 取消预约
      description: 预约的书不想要了，可以退出排队。取消后原来的排队位置无法恢复。
      parameters:
        - name: reservation_id
          in: path
          required: true
          description: 预约编号，见预约成功的通知。
          schema: {type: string, pattern: "^R[0-9]{5}$"}
          example: R30001
      responses:
        "204":
          description: 预约已取消。
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409":
          description: 预约的书已经取走，不能取消，请办理还书。
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  /fines/{fine_id}/payments:
    post:
      operationId: payFine
      tags: [罚款]
      summary: 缴纳罚款
      description: 支付逾期还书产生的罚款，可以一次交清，也可以分几次交。付款后不能撤销。
      parameters:
        - name: fine_id
          in: path
          required: true
          description: 罚款单号，见还书后的借阅记录。
          schema: {type: string, pattern: "^F[0-9]{5}$"}
          example: F40001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [amount, method]
              properties:
                amount:
                  type: number
                  minimum: 0.01
                  maximum: 500
                  multipleOf: 0.01
                  description: 本次缴纳的金额，单位为元，最多两位小数。
                method:
                  type: string
                  enum: [balance, bank_card]
                  description: 支付方式：balance 为读者证余额，bank_card 为已绑定的银行卡。
            example: {amount: 3.5, method: balance}
      responses:
        "201":
          description: 缴费成功。
          content:
            application/json:
              schema:
                type: object
                required: [fine_id, remaining_amount, paid_at]
                properties:
                  fine_id: {type: string, description: 罚款单号。}
                  remaining_amount: {type: number, minimum: 0, multipleOf: 0.01, description: 还需缴纳的金额，单位为元。}
                  paid_at: {type: string, format: date-time, description: 缴费时间。}
              example: {fine_id: F40001, remaining_amount: 0, paid_at: "2025-03-01T10:30:00+08:00"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409":
          description: 金额超过了未缴的罚款，或余额不足。
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

components:
  securitySchemes:
    bearerAuth: {type: http, scheme: bearer, description: 读者登录后获得的访问令牌。}

  parameters:
    LoanId:
      name: loan_id
      in: path
      required: true
      description: 借书时得到的借阅编号，不是图书编号。
      schema: {type: string, pattern: "^L[0-9]{5}$"}
      example: L20001

  responses:
    BadRequest:
      description: 缺少必填参数，或参数格式不正确。
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unauthorized:
      description: 没有提供访问令牌，或令牌已失效，请重新登录。
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NotFound:
      description: 没有找到对应的记录，请核对编号。
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  schemas:
    BookId: {type: string, pattern: "^B[0-9]{5}$", description: 图书编号。, example: B10001}
    Category: {type: string, enum: [文学, 历史, 科普, 少儿], description: 图书分类。}

    Book:
      type: object
      required: [book_id, title, category, shelf, available_copies]
      properties:
        book_id: {$ref: "#/components/schemas/BookId"}
        title: {type: string, description: 书名。}
        category: {$ref: "#/components/schemas/Category"}
        shelf: {type: string, description: 所在书架。}
        available_copies: {type: integer, minimum: 0, description: 现在可借的册数。}

    Loan:
      type: object
      required: [loan_id, book_id, status, due_date, renewals]
      properties:
        loan_id: {type: string, description: 借阅编号。}
        book_id: {$ref: "#/components/schemas/BookId"}
        status: {type: string, enum: [borrowed, overdue, returned], description: 借阅状态：borrowed 为在借，overdue 为逾期，returned 为已还。}
        due_date: {type: string, format: date, description: 应还日期。}
        renewals: {type: integer, minimum: 0, maximum: 2, description: 已续借的次数。}
        fine_id: {type: string, nullable: true, description: 罚款单号，没有罚款时为空。}
        fine_amount: {type: number, minimum: 0, multipleOf: 0.01, description: 罚款金额，单位为元。}

    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string, description: 错误代码。}
        message: {type: string, description: 错误说明。}
