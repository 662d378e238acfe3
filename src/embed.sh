#!/bin/sh
# SPDX-License-Identifier: MIT
# Prints C source that defines each FILE as the string embedded_NAME_EXTENSION.
set -eu

echo '#include "util/embedded.h"'
for file; do
    echo "const char embedded_$(basename "$file" | tr . _)[] = {"
    od -An -v -to1 "$file" | sed "s/ \([0-7]*\)/'\\\\\1',/g"
    echo '0};'
done
