"""A lab's report, as a PDF or a scan, to a workbook to check and import.

`text_layer` and `scans` find the words on each page, and `lines` puts them in order. `pages` does that for a file,
`sections` cuts the lines at the titles, and `reading` puts each section through the reader of `pvtstore.intake`.
`selection` joins what was read, `book` writes it, and `report` does it all.
"""
