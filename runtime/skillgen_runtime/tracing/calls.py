BOUNDARY = "skillgen-part"
