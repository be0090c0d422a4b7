# Add to .gitlab-ci.yml, and turn on "Pipelines must succeed" in the merge request settings.
# requirements.txt names pytest-modelquality[html] by its git URL; predict.py is yours.

# A merge request gets one pipeline, with all the jobs. Otherwise the push starts a second one
# without the gates, and either may decide the merge.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
      when: never
    - when: always

model-quality:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # The merge base must be in the clone.
  script:
    # The runner checks out LFS files, but this image has no Git LFS to read their older versions.
    - apt-get update && apt-get install --yes git-lfs
    - git lfs install --skip-repo
    - pip install -r requirements.txt
    - python predict.py --out predictions.csv
    # The first variable is set only where the pipeline runs on the merged result.
    - base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - >-
      pytest --modelquality-require-gates --modelquality-base="$base"
      --junitxml=junit.xml --modelquality-html=model-quality.html
  artifacts:
    when: always
    expose_as: model quality
    paths: [model-quality.html]
    reports:
      junit: junit.xml
