# SPDX-License-Identifier: MIT
# Makes the entries of vgcl-findings(7) from src/model/kinds.txt.
function end_example() {
    if (in_example)
        print ".EE"
    in_example = 0
}

{ gsub(/\\/, "\\\\e"); gsub(/-/, "\\-") }

/^# / { end_example(); sub(/^# /, ""); gsub(/ /, ", "); print ".SS " $0; is_first = 1; next }
/^$/ { end_example(); wants_break = !is_first; next }
wants_break { print ".PP"; wants_break = 0 }
/^  / && !in_example { print ".EX"; in_example = 1 }
/^(Fix|Found by):/ { sub(/^[^:]*:/, "\\fB&\\fR") }
{ print; is_first = 0 }
END { end_example() }
