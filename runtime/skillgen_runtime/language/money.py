"""The words for money. Each set is as wide as a wrong guess is cheap for those who use it."""

from skillgen_runtime.language.words import wordset

_AMOUNTS = wordset("amount price balance")
_TOTALS = _AMOUNTS | wordset("total subtotal cost fee fine discount tax spent refund")
_UNITS = wordset("cent currency money")

# A field with one of these in its name holds a sum that a person may be told.
STATED_AMOUNTS = _TOTALS | {"cents"}
# A write with such an argument moves money or goods.
TRADED_AMOUNTS = _AMOUNTS | _UNITS | wordset("quantity qty")
# A number that is named or described with one of these is kept exact.
MONEY_NOUNS = (_TOTALS | _UNITS) | wordset(
    "fare vat charge payment credit debit salary wage revenue income expense budget spend cash tip premium deposit "
    "paid due dollar euro usd eur gbp yuan gross net surcharge rebate profit payout rent commission msrp"
)
MONEY_NOUNS_CJK = wordset("金额 金額 价 価 费 費 款 余额 残高 料金 税 元 円")

_VERBS_AND_NOUNS = wordset(
    "purchase charge capture refund transfer debit payout topup cashout writeoff top_up cash_out write_off pay_out "
    "charge_back"
)
# To do one of these, or to write one of the nouns below, moves money.
MONEY_VERBS = _VERBS_AND_NOUNS | wordset(
    "pay buy withdraw deduct redeem checkout disburse reimburse remit settle repay prepay donate sell recharge "
    "cash_in pay_off pay_back charge_off buy_back claw_back settle_up"
)
TRANSACTION_NOUNS = _VERBS_AND_NOUNS | wordset(
    "payment withdrawal deposit reversal donation credit disbursement reimbursement remittance settlement repayment "
    "chargeback trade balance"
)
