#!/bin/sh
# SPDX-License-Identifier: MIT
# Prints C source that defines each FILE as the string embedded_NAME_EXTENSION, and lists them all.
set -eu

symbol() {
    echo "embedded_$(basename "$1" | tr .- __)"
}

echo '#include "util/embedded.h"'
for file; do
    echo "const char $(symbol "$file")[] = {"
    od -An -v -to1 "$file" | sed "s/ \([0-7]*\)/'\\\\\1',/g"
    echo '0};'
done

echo 'const struct embedded_file embedded_files[] = {'
for file; do
    echo "{\"$(basename "$file")\", $(symbol "$file")},"
done
echo '{0, 0}};'
