# Fits Markdown pages to a man page. With `alone`, the one page's sections are the man page's;
# otherwise each page is a section.

/^```/ { in_code = !in_code }
in_code || /^```/ { print; next }

# A link keeps only its text.
{
	while (match($0, /\[[^][]*\]\([^()]*\)/)) {
		text = substr($0, RSTART + 1, RLENGTH)
		$0 = substr($0, 1, RSTART - 1) substr(text, 1, index(text, "](") - 1) substr($0, RSTART + RLENGTH)
	}
}

alone && /^# / { $0 = "## Description" }
alone && /^#/ { sub(/^#/, "") }
/^# / { print ""; $0 = toupper($0) }

# Puts the row's cells in `cells`, from 1, and returns their number.
function read_row(cells,    row, count, i) {
	row = substr($0, 2)
	gsub(/\\\|/, SUBSEP, row)
	count = split(row, cells, "|") - 1
	for (i = 1; i <= count; i++) {
		gsub(/^ +| +$/, "", cells[i])
		gsub(SUBSEP, "|", cells[i])
	}
	return count
}

# A table is too wide for a terminal, so each row becomes an entry of a list.
!/^\|/ { columns = 0; print; next }
!columns { columns = read_row(headings); next }
/^\| --- / {
	if (columns == 2)
		print "*" headings[1] "*\n: *" headings[2] "*\n"
	else
		print "By *" headings[1] "*:\n"
	next
}
{
	read_row(cells)
	# A row that starts with an empty cell goes on with the one above.
	if (cells[1] != "")
		term = cells[1]
	printf "%s\n: ", term
	for (i = 2; i <= columns; i++)
		printf "%s%s%s", (columns > 2 ? "*" headings[i] ":* " : ""), cells[i], (i < columns ? "  \n  " : "\n\n")
}
