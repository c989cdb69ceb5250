#!/usr/bin/env bats
# The pages of --format html, as headless Chromium lays them out.

load testbed

# page NAME COMMAND...: status 1 is a report with an error in it.
page() {
    "${@:2}" --format html >"$PAGES/$1.html" || [ $? = 1 ]
}

# ranks_page NAME NODE LINE...: one rank for each line of per-rank settings.
ranks_page() {
    printf '%s\n' "${@:3}" >"$PAGES/$1.txt"
    page "$1" mpirun_mpich -n $(($# - 2)) per-rank "$PAGES/$1.txt" --node "$2" stepcheck --site frontier
}

make_pages() {
    local i good crossed=() partitions=()
    mapfile -t good < <(grep ^cpus "$TESTBED/kfdemu/ranks/frontier-closest.txt")
    for i in {0..7}; do crossed+=("${good[i]%% *} ROCR_VISIBLE_DEVICES=$i"); done
    for i in 0 1 2 3; do partitions+=("cpus=$((i * 24))-$((i * 24 + 3)) ROCR_VISIBLE_DEVICES=$((i * 6 + 1))"); done

    ranks_page good lumi-g "${good[@]}"
    ranks_page crossed lumi-g "${crossed[@]}"
    ranks_page unbound lumi-g ROCR_VISIBLE_DEVICES=0 'ROCR_VISIBLE_DEVICES=<img/src=x><script>' -
    ranks_page alone lumi-g -
    [ -z "${STEPCHECK_HIP6:-}" ] || LD_LIBRARY_PATH=$STEPCHECK_HIP6/lib ranks_page cpx mi300a-cpx "${partitions[@]}"
    page no_gpu kfdemu --node login stepcheck --save "$PAGES/no_gpu.json"
    page report stepcheck report "$PAGES/no_gpu.json"
    page plan stepcheck plan --site lumi --ranks-per-gpu 2
    page doctor env LC_ALL=xx_XX.UTF-8 kfdemu stepcheck doctor 2>/dev/null
}

# Ubuntu has Chromium only as a snap, which does not start in a container.
has_chromium() {
    "${CHROMIUM:-chromium}" --version >/dev/null 2>&1
}

setup_file() {
    export PAGES=$BATS_FILE_TMPDIR
    has_chromium || { touch "$PAGES/no-browser" && return; }
    make_pages
    local query options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync --allow-file-access-from-files --user-data-dir="$PAGES/profile")
    [ "$(id -u)" != 0 ] || options+=(--no-sandbox)
    query=$(printf 'page=%s&' "$PAGES"/*.html)
    "${CHROMIUM:-chromium}" "${options[@]}" --dump-dom "file://$ROOT/tests/html/measure.html?$query" 3>&- |
        grep '^{' >"$PAGES/measures"
}

setup() {
    [ ! -e "$PAGES/no-browser" ] || cannot_run "chromium does not start (set CHROMIUM to another build)"
}

measures_of() {
    run jq --exit-status ".$1" "$PAGES/measures"
    assert_status 0
}

@test "no page has labels that collide, a link that leads nowhere, or anything to fetch or run" {
    run jq 'map_values(.faults)' "$PAGES/measures"
    assert_json 'length >= 7 and all(. == [])'
}

@test "an MI250X node is drawn whole, and a good binding has no crossing" {
    measures_of good
    assert_json '.counts == {bands: 4, groups: 8, cores: 64, reserved: 8, gpus: 8, packages: 4, nics: 4}'
    assert_json '[.wires[] | .from + ": " + .to] == ([4, 5, 2, 3, 6, 7, 0, 1] | to_entries | map("rank \(.key): GCD \(.value)"))'
    assert_json '.crossings == 0 and (.wires | all(.dashed | not))'
}

@test "a bad binding is crossed, and its far lines differ in pattern" {
    measures_of crossed
    assert_json '.crossings > 0'
    assert_json '[.wires[] | select(.dashed) | .from] == ([0, 1, 4, 5, 6, 7] | map("rank \(.)"))'
    assert_json '.text | contains("warning[gpu-far-from-cores]") and contains("GPU in another NUMA domain")'
}

@test "a finding's links light up its ranks, one at a time" {
    measures_of crossed
    assert_json '[.links[].text] == ([0, 1, 4, 5, 6, 7] | map("rank \(.)"))'
    assert_json '.links | all(.lit == [.text])'
}

@test "unbound ranks stand apart, and a variable's value stays text" {
    measures_of unbound
    assert_json '.counts.bands == 5'
    assert_json '.text | contains("<img/src=x><script>") and contains("sees no GPU") and contains("it is assumed")'
    measures_of alone
    assert_json '.text | contains("sees all 8 GPUs")'
}

@test "the partitions of an MI300A in CPX mode are drawn in their packages" {
    need_hip6
    measures_of cpx
    assert_json '.counts.gpus == 24 and .counts.packages == 4 and .counts.cores == 96'
    assert_json '[.wires[].to] == ["GCD 1", "GCD 7", "GCD 13", "GCD 19"] and .crossings == 0'
}

@test "a host without GPUs shows its cores and says why, live and from a snapshot" {
    for name in no_gpu report; do
        measures_of "$name"
        assert_json '.counts.cores == 128 and .counts.gpus == 0 and (.text | contains("No GPU: this host has no GPU"))'
    done
}

@test "a plan shows its launch line and its ranks" {
    measures_of plan
    assert_json '(.wires | length) == 16 and .crossings == 0'
    # shellcheck disable=SC2016
    assert_json --arg line "$(stepcheck plan --site lumi --ranks-per-gpu 2)" '.text | contains($line)'
}

@test "doctor's page has the table's sections, and a node without ranks" {
    measures_of doctor
    assert_json '.text | contains("INSTALLED IN") and contains("warning[locale-invalid]")'
    assert_json '.counts.gpus == 8 and .wires == []'
}
