# Your word on these skills. skillgen never rewrites this file: edit it, then generate again.
format: 1

owner: shop-team

skills:
  query_order:
    not_for: Not for where a parcel is (use track_shipment) or a lost order number (use find_orders_by_phone).
  track_shipment:
    paraphrases: [when will my delivery come]
  adjust_stock:
    effect: write  # "remove" in its summary suggests destructive, but a second adjustment undoes it
