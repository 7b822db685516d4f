#!/usr/bin/env bash
# Runs libFuzzer targets one after another, and stops at the first finding. Needs Clang.
#
#   tests/c/fuzz.sh SECONDS [decode encode load train]
#
# The corpora and any crashing input stay in FUZZ_BUILD, by default build/fuzz.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=${FUZZ_BUILD:-$here/../../build/fuzz}
seconds=$1
shift
[ $# -gt 0 ] || set -- decode encode load train

cmake -S "$here" -B "$build" -DCMAKE_C_COMPILER=clang -DSANITIZE_MEMORY=ON
cmake --build "$build" --parallel "$(getconf _NPROCESSORS_ONLN)"
cd "$build"
for target in "$@"; do
    mkdir -p "corpus/$target"
    case $target in
        load) cp "$here"/../fixtures/*.pybpe corpus/load && length=12000 ;;
        *) cp "$here/../fixtures/sample.txt" "corpus/$target" && length=1000 ;;
    esac
    "./fuzz_$target" "corpus/$target" -max_total_time="$seconds" -max_len=$length -timeout=20 \
        -seed="${FUZZ_SEED:-0}" -dict="$here/fuzz/words.dict" -artifact_prefix="$target-" -verbosity=0 \
        -entropic=0 -print_final_stats=1 -print_funcs=0
done
