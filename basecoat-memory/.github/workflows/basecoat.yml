# Written by `basecoat install github-actions`, which leaves it alone once it is edited. 6b9ed792
name: basecoat

on:
  pull_request:
  schedule:
    - cron: "17 5 * * 1-5"
  workflow_dispatch:

permissions: {}

jobs:
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # A citation is followed through the history of its file when that has been renamed.
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install basecoat
        env:
          # The git URL of basecoat. A variable can replace it, but not for a fork's pull request.
          SOURCE: ${{ vars.BASECOAT_SOURCE || '' }}

        run: |
          case "$SOURCE" in
            *://*) python -P -m pip install "basecoat[syntax] @ git+${SOURCE#git+}" ;;
            *)
              echo "::error::Run basecoat install github-actions --source https://HOST/OWNER/basecoat.git@TAG, and commit the result"
              exit 1
              ;;
          esac

      - name: List the rules that bear on the change
        run: basecoat context --diff "origin/$GITHUB_BASE_REF" | head -c 1000000 >> "$GITHUB_STEP_SUMMARY"
      - run: basecoat check --diff "origin/$GITHUB_BASE_REF" --sarif "$RUNNER_TEMP/basecoat.sarif"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: basecoat-sarif
          path: ${{ runner.temp }}/basecoat.sarif
          if-no-files-found: ignore
          overwrite: true
      - run: basecoat compile --check --if-used

  promote:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: basecoat-promote
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install basecoat
        env:
          # The git URL of basecoat. A variable can replace it, but not for a fork's pull request.
          SOURCE: ${{ vars.BASECOAT_SOURCE || '' }}

        run: |
          case "$SOURCE" in
            *://*) python -P -m pip install "basecoat[syntax] @ git+${SOURCE#git+}" ;;
            *)
              echo "::error::Run basecoat install github-actions --source https://HOST/OWNER/basecoat.git@TAG, and commit the result"
              exit 1
              ;;
          esac

      - name: Move memories by the team's usage
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          basecoat sync --no-org
          basecoat report --format markdown >> "$GITHUB_STEP_SUMMARY" || echo "::warning::No report was written."
          basecoat promote --summary "$RUNNER_TEMP/moves.md"
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: basecoat/promote
          TITLE: Move memories by their use
        run: |
          open=$(gh pr list --head "$BRANCH" --json number,isCrossRepository --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -z "$(git status --porcelain)" ]; then
            if [ -n "$open" ]; then gh pr close "$open" --comment "Nothing is due to move any more."; fi
            exit 0
          fi
          git switch -C "$BRANCH"
          git add --all
          git -c user.name="github-actions[bot]" -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit --quiet --message "$TITLE" --message "$(cat "$RUNNER_TEMP/moves.md")"
          git push --force origin "$BRANCH"
          if [ -n "$open" ]; then
            gh pr edit "$open" --body-file "$RUNNER_TEMP/moves.md"
          else
            gh pr create --head "$BRANCH" --base "$GITHUB_REF_NAME" --title "$TITLE" --body-file "$RUNNER_TEMP/moves.md"
          fi
