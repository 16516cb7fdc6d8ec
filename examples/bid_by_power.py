"""A bucket brigade whose bid grows with another power of strength than the first."""

import lcscore


class BidByPower(lcscore.BucketBrigade):
    """The bucket brigade with a bid of c_bid k S^bid_power, and the usual payment."""

    name = "bucket_brigade_power"

    bid_power: float = lcscore.parameter(2.0, "exponent of strength in a bid", high=8)

    def bid(self, rule):
        return self.c_bid * rule.bid_weight * self.strength(rule) ** self.bid_power

    def payment(self, winner):
        return super().bid(winner)
