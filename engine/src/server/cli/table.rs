//! Other people's text, in columns on a terminal.

/// A longer cell pushes its own row out of line, and not every row.
const WIDEST: usize = 60;

/// The first row sets the number of columns.
pub(super) fn render(rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<_>> = rows.map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let mut widths = vec![0; rows.first().map_or(0, Vec::len)];
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().min(WIDEST).max(*width);
        }
    }
    let line = |row: &Vec<String>| {
        let cells: String = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        cells.trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// With its control characters spelled out.
pub(super) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() { shown.extend(letter.escape_debug()) } else { shown.push(letter) }
    }
    shown
}
