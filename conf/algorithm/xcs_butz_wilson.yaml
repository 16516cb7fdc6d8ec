learner: xcs_butz_wilson
