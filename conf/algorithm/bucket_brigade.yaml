learner: bucket_brigade
