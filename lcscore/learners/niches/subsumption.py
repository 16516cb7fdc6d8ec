"""An accurate, general rule takes the place of those that add nothing to it (Wilson, 1998)."""

import math

from lcscore.learners.niches.action_set import ActionSet
from lcscore.learners.niches.deletion import Deletion
from lcscore.learners.niches.population import NicheRule
from lcscore.native.compiler import inline, kernel
from lcscore.parameters import parameter
from lcscore.rules.slots import NOWHERE


def _is_on(ga: bool, ga_subsumption: bool, action_set_subsumption: bool) -> bool:
    return (ga and ga_subsumption) or action_set_subsumption


class Subsumption(Deletion):
    ga_subsumption: bool = parameter(
        True, "whether a parent absorbs a child that it subsumes", matters=lambda ga: ga
    )
    action_set_subsumption: bool = parameter(False, "whether action sets absorb subsumed rules")
    subsumption_experience: int = parameter(
        20, "experience beyond which a rule may subsume", matters=_is_on
    )

    @inline
    def is_accurate(self, rule: NicheRule) -> bool:
        raise NotImplementedError("each learner has its own measure of accuracy")

    @inline
    def can_subsume(self, rule: NicheRule) -> bool:
        """Butz and Wilson, 2001: COULD SUBSUME."""
        return (rule.experience > self.subsumption_experience) & self.is_accurate(rule)

    @inline
    def subsumes(self, general: NicheRule, specific: NicheRule) -> bool:
        """For rules of one action (Butz and Wilson, 2001: DOES SUBSUME)."""
        includes = self.conditions.includes(self.condition_of(general), self.condition_of(specific))
        return self.can_subsume(general) & includes

    @kernel
    def subsume_action_set(self, action_set: ActionSet) -> None:
        """The most general rule that can subsume absorbs all that it includes."""
        chosen, fewest, ties = NOWHERE, math.inf, 0
        for rule in self.members(action_set):
            specified = self.conditions.specificity(self.condition_of(rule))
            if self.can_subsume(rule) and specified <= fewest:
                ties = ties + 1 if specified == fewest else 1
                if self.random.below(ties) == 0:
                    chosen, fewest = self.slot_of(rule), specified
        if chosen == NOWHERE:
            return
        host = self.rules[chosen]
        for rule in self.members(action_set):
            if self.slot_of(rule) != chosen and self.subsumes(host, rule):
                action_set.total_fitness -= rule.fitness
                action_set.total_last_ga += (host.last_ga - rule.last_ga) * rule.numerosity
                self.add_copies(host, int(rule.numerosity))
                self.discard(self.slot_of(rule))
        self.drop_deleted(action_set)
