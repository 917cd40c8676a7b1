# The token and the model's key are no inputs, which anyone can read in the pipeline. They are the
# masked variables STITCH_GITLAB_TOKEN and STITCH_OPENROUTER_API_KEY, scoped to `stitch`.
spec:
  inputs:
    image:
      description: The stitch image.
      default: org/stitch:1
    gitlab-base-url:
      description: GitLab's address, if it is not the runner's own.
      default: ""
    provider:
      description: openrouter (the default), anthropic or openai.
      default: ""
    openrouter-base-url:
      description: Any OpenAI-compatible server, in place of OpenRouter.
      default: ""
    model:
      description: One model for everything, in place of those in .stitch.yml.
      default: ""
    max-attempts:
      description: Patches from a model for one failure on one branch, in quotes.
      default: ""
    budget-usd:
      description: The most to spend on one failure on one branch, in quotes.
      default: ""
    haiku-confidence-threshold:
      description: A light error type diagnosed with less confidence goes to the heavy model.
      default: ""
    sonnet-confidence-threshold:
      description: Below this confidence, only a locally proven patch is pushed.
      default: ""
    ci-wait-seconds:
      description: How long to wait for a job that stitch has retried.
      default: ""
    ci-grace-seconds:
      description: How long a pipeline may take to appear.
      default: ""
    max-jobs:
      description: How many distinct failures to repair.
      type: number
      default: 5
    dry-run:
      description: Print the diff and change nothing.
      type: boolean
      default: false
    step-project:
      description: The mirror of stitch on this GitLab, from which `.stitch-step` installs it.
      default: org/stitch
---
# For a job to extend. After a failure it runs the project's own fixers there, with no secret, and
# keeps their patch for the job below. An after_script cannot change a job's result.
.stitch-step:
  after_script:
    - |
      if [ "$CI_JOB_STATUS" = failed ]; then (
        mirror="${CI_REPOSITORY_URL%/"$CI_PROJECT_PATH".git}/$[[ inputs.step-project ]].git"
        source=$(mktemp -d)
        cd "$CI_PROJECT_DIR"
        if stitch step --help >/dev/null 2>&1; then
          stitch step .
        elif git clone --quiet --depth 1 --branch 1 "$mirror" "$source" 2>/dev/null; then
          sh "$source/step/run.sh" .
        else
          echo "stitch: its step needs git, and a job token that may read $[[ inputs.step-project ]]."
        fi
        rm -rf "$source"
      ) || true; fi
  artifacts:
    when: always # a job's own paths and reports inherit this, so it cannot be on_failure
    paths: [stitch-fix.json]

stitch:
  # It waits for every other stage. GitLab creates no pipeline for this stage alone, so the rules
  # below add no merge request pipeline to a project that has none.
  stage: .post
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  rules:
    - if: $CI_COMMIT_TAG || $CI_MERGE_REQUEST_EVENT_TYPE == "merge_train"
      when: never
    - if: $CI_COMMIT_BRANCH =~ /^stitch\/fix-/ || $CI_MERGE_REQUEST_SOURCE_BRANCH_NAME =~ /^stitch\/fix-/
      when: always
    - if: $CI_COMMIT_BRANCH || $CI_PIPELINE_SOURCE == "merge_request_event"
      when: on_failure
  allow_failure: true
  # Nothing is deployed. Variables scoped to this environment reach no other job.
  environment:
    name: stitch
    action: access
  # The project's runners, but not its scripts, services, caches or artifacts.
  inherit:
    default: [tags]
  dependencies: []
  variables:
    GIT_STRATEGY: none # stitch fetches the commit that it needs
    INPUT_GITLAB_BASE_URL: "$[[ inputs.gitlab-base-url ]]"
    INPUT_PROVIDER: "$[[ inputs.provider ]]"
    INPUT_OPENROUTER_BASE_URL: "$[[ inputs.openrouter-base-url ]]"
    INPUT_MODEL: "$[[ inputs.model ]]"
    INPUT_MAX_ATTEMPTS: "$[[ inputs.max-attempts ]]"
    INPUT_BUDGET_USD: "$[[ inputs.budget-usd ]]"
    INPUT_HAIKU_CONFIDENCE_THRESHOLD: "$[[ inputs.haiku-confidence-threshold ]]"
    INPUT_SONNET_CONFIDENCE_THRESHOLD: "$[[ inputs.sonnet-confidence-threshold ]]"
    INPUT_CI_WAIT_SECONDS: "$[[ inputs.ci-wait-seconds ]]"
    INPUT_CI_GRACE_SECONDS: "$[[ inputs.ci-grace-seconds ]]"
  script:
    - |
      # An input left empty overrides neither a variable nor .stitch.yml.
      for name in GITLAB_BASE_URL PROVIDER OPENROUTER_BASE_URL MODEL MAX_ATTEMPTS BUDGET_USD \
        HAIKU_CONFIDENCE_THRESHOLD SONNET_CONFIDENCE_THRESHOLD CI_WAIT_SECONDS CI_GRACE_SECONDS; do
        value=$(printenv "INPUT_$name" || true)
        if [ -n "$value" ]; then export "STITCH_$name=$value"; fi
      done
      if [ "$[[ inputs.dry-run ]]" = true ]; then dry_run=--dry-run; else dry_run=; fi
    - stitch ci --platform gitlab --max-jobs $[[ inputs.max-jobs ]] $dry_run
