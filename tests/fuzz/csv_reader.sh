#!/bin/sh
# Fuzzes the text reader under AddressSanitizer and UBSan: csv_reader.sh [SECONDS [COMPILER FLAGS]]
# It needs Clang 16 or later, with libFuzzer; CXX names it. Findings and the corpus are kept in
# build/fuzz.
set -eu
seconds=${1:-600}
flags=${2:--march=native}
cd "$(dirname "$0")/../.."
work=build/fuzz
mkdir -p $work/corpus
printf '\010\0401.5,"a ""b""\r\nc",2024-01-31 13:45:10.5+02:00\n\n-2e-07, d ,1/13/2024\n' >$work/corpus/mixed
printf '\000\0070.12345678901234567\n"1,234.5"\nNA\n  +1.234567890123456789E+18\n' >$work/corpus/numbers
# shellcheck disable=SC2086
${CXX:-clang++} -std=c++20 -O1 -g -ffp-contract=off $flags -D_GLIBCXX_ASSERTIONS -Icpp \
  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -o $work/csv_reader \
  tests/fuzz/csv_reader.cpp cpp/csv/*.cpp cpp/columns/batch.cpp cpp/columns/errors.cpp \
  cpp/columns/levels.cpp cpp/columns/label_list.cpp cpp/columns/recoding.cpp \
  cpp/columns/sparse_block.cpp
$work/csv_reader -max_total_time="$seconds" -max_len=2000 -timeout=10 -artifact_prefix=$work/ \
  $work/corpus
