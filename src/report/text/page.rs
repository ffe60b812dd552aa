//! Headings, paragraphs and tables. All text passes through here, and is made printable.

use anstyle::{AnsiColor, Style};
use comfy_table::{ContentArrangement, Table, presets};
use itertools::Itertools;
use textwrap::{WordSeparator, WordSplitter};

use crate::finding::Notes;
use crate::report::escape::{printable, printable_with_tabs, without_commands};
use crate::report::notes;
use crate::sim::Choice;
use crate::words;

pub(super) const WIDTH: usize = 100;
/// Rows of a table that are shown unless `--full` is given.
const MOST_ROWS: usize = 40;

#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    pub colour: bool,
    /// Show every row, however large the cluster.
    pub full: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Tone {
    Plain,
    Good,
    Doubtful,
    Bad,
}

/// The lines of one table cell.
pub(super) struct Cell(pub Vec<String>);

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Cell(vec![text.into()])
    }
}

pub(super) struct Page {
    pub look: Look,
    text: String,
}

impl Page {
    pub fn new(look: Look) -> Self {
        Self { look, text: String::new() }
    }

    /// Makes sure that an empty line comes before whatever is next.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, tone: Tone, text: &str) {
        let colour = match tone {
            Tone::Plain => None,
            Tone::Good => Some(AnsiColor::Green.into()),
            Tone::Doubtful => Some(AnsiColor::Yellow.into()),
            Tone::Bad => Some(AnsiColor::Red.into()),
        };
        let style =
            if self.look.colour { Style::new().bold().fg_color(colour) } else { Style::new() };
        self.gap();
        self.text += &format!("{style}{}{style:#}\n", wrap("", text));
    }

    /// Wrapped text whose later lines hang under the end of `lead`.
    pub fn paragraph(&mut self, lead: &str, text: &str) {
        self.text += &wrap(lead, text);
        self.text.push('\n');
    }

    /// Lines that must stay as they are, to be pasted.
    pub fn verbatim(&mut self, indent: &str, text: &str) {
        for line in text.trim_matches('\n').lines() {
            self.text += format!("{indent}{}", printable_with_tabs(line)).trim_end();
            self.text.push('\n');
        }
    }

    /// Text that was drawn from printable parts.
    pub fn drawn(&mut self, text: &str) {
        self.text += text;
    }

    /// Leaves out columns that are empty, and rows past [`MOST_ROWS`].
    pub fn table<H: ToString>(
        &mut self,
        header: &[H],
        rows: impl ExactSizeIterator<Item = Vec<Cell>>,
    ) {
        let total = rows.len();
        let rows = rows.take(if self.look.full { total } else { MOST_ROWS }).collect_vec();
        let is_filled = |cell: &Cell| cell.0.iter().any(|line| !line.is_empty());
        let columns = (0..header.len()).filter(|&c| rows.iter().any(|row| is_filled(&row[c])));
        let columns = columns.collect_vec();
        if columns.is_empty() {
            return;
        }
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        table.set_header(columns.iter().map(|&c| printable(&header[c].to_string()).into_owned()));
        for row in &rows {
            table
                .add_row(columns.iter().map(|&c| row[c].0.iter().map(|l| printable(l)).join("\n")));
        }
        self.text += &fit(table).trim_fmt();
        self.text.push('\n');
        self.more(total - rows.len());
    }

    /// `a, b and 40 more`, or all of them under `--full`.
    pub fn list(&self, mut items: impl Iterator<Item = String>) -> String {
        if self.look.full { items.join(", ") } else { words::list(items) }
    }

    /// How to repeat a run: the ties that it needs, what to do first, and the command.
    pub fn replay(&mut self, choices: &[Choice], first: Option<&str>, command: &str) {
        self.ties(choices);
        first.into_iter().for_each(|first| self.paragraph("  replay: ", first));
        self.verbatim(if first.is_some() { "          " } else { "  replay: " }, command);
    }

    pub fn ties(&mut self, choices: &[Choice]) {
        if !choices.is_empty() {
            let ties = self.list(choices.iter().map(ToString::to_string));
            self.paragraph("  ties:   ", &format!("it happens when {ties}"));
        }
    }

    /// Says how much of what comes before was left out, if any was.
    pub fn more(&mut self, hidden: usize) {
        if hidden > 0 {
            self.paragraph("  ", &format!("... and {hidden} more; --full shows all."));
        }
    }

    pub fn notes(&mut self, notes: &Notes) {
        let sentences = notes::sentences(notes);
        if !sentences.is_empty() {
            self.gap();
        }
        sentences.iter().for_each(|note| self.paragraph("note: ", note));
        for group in notes::by_reason(notes.unchecked()) {
            self.gap();
            self.paragraph("not checked: ", &group.sentence());
            self.paragraph("  help: ", &group.wording.help);
        }
        if let Some(coverage) = notes::coverage(notes) {
            self.gap();
            self.paragraph("", &coverage);
        }
    }

    pub fn finish(self) -> String {
        without_commands(self.text)
    }
}

/// Wraps cells to the page, but never inside a word: ids and paths must stay whole to be copied.
fn fit(mut table: Table) -> Table {
    use comfy_table::{ColumnConstraint::LowerBoundary, Width::Fixed};
    const PADDING: u16 = 2;
    const LONGEST_WORD: usize = 2 * WIDTH;
    const PROSE: usize = 24;
    for index in 0..table.column_count() {
        let cells = table.column_cells_with_header_iter(index).flatten().map(|c| c.content());
        let least = cells.map(|text| {
            let word = text.split_whitespace().map(|word| word.chars().count()).max();
            word.unwrap_or(0).max(text.lines().map(str::len).max().unwrap_or(0).min(PROSE))
        });
        let least = least.max().unwrap_or(0).min(LONGEST_WORD) as u16;
        if let Some(column) = table.column_mut(index) {
            column.set_padding((PADDING, 0)).set_constraint(LowerBoundary(Fixed(least + PADDING)));
        }
    }
    table.set_width(WIDTH as u16);
    table
}

fn wrap(lead: &str, text: &str) -> String {
    let hang = " ".repeat(lead.chars().count());
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(lead)
        .subsequent_indent(&hang)
        .break_words(false)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(&printable(text), options)
}

/// The notes alone, for formats that have no place for them.
pub fn notes(notes: &Notes) -> String {
    let mut page = Page::new(Look::default());
    page.notes(notes);
    page.finish()
}
