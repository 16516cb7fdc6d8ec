"""A deletion vote that grows for as long as a rule's niche has not been bred."""

import lcscore


class DeletionByAge(lcscore.XCS):
    """XCS that prefers to delete rules that the GA has long passed by."""

    name = "xcs_by_age"

    doubling_age: float = lcscore.parameter(100.0, "steps that add a rule's vote once more", low=1)

    def deletion_vote(self, rule, mean_fitness):
        age = self.time - rule.last_ga
        return super().deletion_vote(rule, mean_fitness) * (1 + age / self.doubling_age)
