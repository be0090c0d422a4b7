# test_rolling.py passes the predictions and the champion to check().
gates:
  - {metric: no_regression, baseline: champion.csv}
  - {metric: auc, where: {date: {min: 2026-04-01}}, min: 0.8}
