#!/usr/bin/env bash
# What a LIMS does for one sample, over REST alone. Needs curl 7.87 or later, jq and sha256sum.
#
#   export CHRONOTALK_URL=http://127.0.0.1:8080 CHRONOTALK_TOKEN=ctk_... CHRONOTALK_PROJECT=default
#   lims.sh SAMPLE_ID EXPRESSION_FILE PAIRS_FILE OUT_FOLDER
#
# It is safe to run again, after a failure too: the same sample id and files give the same analysis, run once.
set -euo pipefail

sample=$1 expression=$2 pairs=$3 out=$4
project=projects/${CHRONOTALK_PROJECT:-default}
edge_key=${EDGE_KEY:-edge} position_key=${POSITION_KEY:-position}

api() { # api PATH [CURL_OPTION]...
  # The key goes through a pipe, since other users of a machine can read a command line.
  curl --silent --show-error --fail-with-body --retry 5 --globoff \
    --header @<(printf 'Authorization: Bearer %s' "$CHRONOTALK_TOKEN") "$CHRONOTALK_URL/v1/$1" "${@:2}"
}

call() { # The same, for an answer in JSON. A refusal is shown with its reason.
  local answer
  if answer=$(api "$@"); then
    tail -n 1 <<<"$answer"
  else
    tail -n 1 <<<"$answer" | jq -r '.error | "\(.details[0].reason): \(.message)"' >&2
    return 1
  fi
}

checksum() { sha256sum | cut -d ' ' -f 1; }

upload() { # Prints the checksum, which the server has verified.
  call "$dataset/files:upload" --request POST --upload-file "$1" \
    --url-query "filename=$(basename "$1")" --url-query "sha256=$(checksum <"$1")" | jq -r .sha256
}

stop_on_problems() {
  jq -r '.problems[] | "\(.reason): \(.message)"' <<<"$1" >&2
  jq -e '.problems == []' <<<"$1" >/dev/null || exit 2
}

# 1. One dataset for the sample, labelled with our own id, and its files.
dataset=$(call "$project/datasets" --url-query "request_id=$(checksum <<<"$sample")" \
  --json "$(jq -n --arg sample "$sample" '{labels: {$sample}}')" | jq -r .name)
expression_sha256=$(upload "$expression")
pairs_sha256=$(upload "$pairs")

# 2. A dry run, which lists every problem with the input at once.
request=$(jq -n --arg dataset "$dataset" --arg sample "$sample" --arg expression "$expression_sha256" \
  --arg resource "$pairs_sha256" --arg edge_key "$edge_key" --arg position_key "$position_key" \
  '{$dataset, labels: {$sample}, options: {input: {$expression}, pairs: {$resource}, tree: {$edge_key, $position_key}}}')
checked=$(call "$project/analyses?validate_only=true" --json "$request")
stop_on_problems "$checked"

# 3. Submit it. The request id stands for this very request.
analysis=$(call "$project/analyses" --url-query "request_id=$(checksum <<<"$request")" --json "$request" | jq -r .name)
echo "$analysis"

# 4. Wait. A watch may be cut short by a restart or a proxy, so only the analysis says whether it has ended.
while status=$(call "$analysis"); jq -e '.endTime == null' <<<"${status:?}" >/dev/null; do
  api "$analysis:watch" >/dev/null || sleep 1
done
stop_on_problems "$status"
jq -e '.state == "STATE_SUCCEEDED"' <<<"$status" >/dev/null || { echo "The analysis was cancelled." >&2; exit 1; }

# 5. Fetch the table and the record of how it was made, and check both against the result's manifest.
mkdir -p "$out"
for file in interactions.csv provenance.json; do
  api "$analysis/files/$file" --output "$out/$file"
  jq -r --arg file "$file" '.result.files[] | select(.path == $file) | "\(.sha256)  \(.path)"' <<<"$status" |
    (cd "$out" && sha256sum --check --quiet)
done
jq -e --arg sent "$expression_sha256" '.inputs.expression.sha256 == $sent' "$out/provenance.json" >/dev/null

# 6. The strongest calls, for the sample's page.
call "$analysis/tables/interactions" --url-query 'filter=significant = true' --url-query 'order_by=z desc' \
  --url-query page_size=10 | jq -r '.rows[] | [.source, .target, .ligand_complex, .receptor_complex, .padj] | @tsv'
