"""The algorithms, each stated as its paper states it. docs/learners.md lists the papers.

    Learner, GeneticLearner     base.py         what the trial loop calls; drafts of new rules
      NicheLearner              niches.py       covering, the GA, subsumption and deletion
        XCS, UCS                xcs.py, ucs.py
      AuctionLearner            auction.py      bids, taxes, and a GA by generations
        BucketBrigade, Holland  bucket_brigade.py, holland.py
      ZCS                       zcs.py
      QLearning                 q_learning.py

What makes them fast lies in `conditions` and `population`, whose parts a learner has as fields.
"""
