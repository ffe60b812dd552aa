//! Lays out connected rules: a row for each member, a box round each group that is kept together,
//! and beside them a line for each set that is kept apart, in a lane where it meets no other.

use indexmap::IndexSet;
use itertools::Itertools;

use super::chip::Chip;
use super::rule_list::RuleItem;
use crate::answer::{Origin, RuleKind};
use crate::solve::Groups;

/// Past these a picture says less than the list does.
const MOST_ROWS: usize = 48;
const MOST_LINES: usize = 48;

/// A longer name wraps, so that the diagram fits a phone.
const LETTERS_PER_LINE: usize = 26;

// Lengths in pixels.
const ROW: usize = 30;
const CHIP_HEIGHT: usize = 26;
const TEXT_LINE: usize = 18;
const PADDING: usize = 8;
const CAPTION: usize = 18;
const LANE: usize = 24;
const CORNER: usize = 8;
const LETTER: usize = 8;

pub struct Diagram<'a> {
    pub width: usize,
    pub height: usize,
    pub chip_width: usize,
    pub chip_height: usize,
    /// Each chip with its top.
    pub rows: Vec<(Chip<'a>, usize)>,
    /// The top and height of each.
    pub boxes: Vec<(usize, usize)>,
    pub lines: Vec<Line>,
}

pub struct Line {
    /// The rule's place among those that keep apart, from 1.
    pub number: usize,
    pub is_inferred: bool,
    pub path: String,
    pub x: usize,
    /// Where members other than the first and last join it.
    pub joints: Vec<usize>,
    pub badge_y: usize,
}

impl<'a> Diagram<'a> {
    /// `None` if there is too much to draw.
    pub fn new(items: &[RuleItem<'a>]) -> Option<Self> {
        let chips = items.iter().flat_map(|item| &item.members).unique_by(|chip| chip.id);
        let chips = chips.collect_vec();
        let is_apart = |item: &RuleItem| matches!(item.rule.kind, RuleKind::Apart { .. });
        if chips.len() > MOST_ROWS || items.iter().filter(|i| is_apart(i)).count() > MOST_LINES {
            return None;
        }
        let ids: IndexSet<_> = chips.iter().map(|chip| chip.id).collect();
        let members = |item: &RuleItem| {
            item.members.iter().filter_map(|chip| ids.get_index_of(chip.id)).collect_vec()
        };
        let longest = chips.iter().map(|chip| chip.label().chars().count()).max().unwrap_or(0);
        let mut diagram = Self {
            width: 0,
            height: 0,
            chip_width: longest.clamp(10, LETTERS_PER_LINE) * LETTER + 3 * PADDING,
            chip_height: CHIP_HEIGHT + longest.saturating_sub(1) / LETTERS_PER_LINE * TEXT_LINE,
            rows: Vec::new(),
            boxes: Vec::new(),
            lines: Vec::new(),
        };
        let groups = Groups::new(items.iter().filter(|item| !is_apart(item)).map(members));
        let middles = diagram.stack(&chips, &groups);
        let sets = (1..).zip(items.iter().filter(|item| is_apart(item))).map(|(number, item)| {
            let heights = members(item).into_iter().map(|member| middles[member]).sorted();
            (number, item.rule.origin == Origin::Implicit, heights.collect_vec())
        });
        diagram.connect(sets.collect());
        Some(diagram)
    }

    pub fn box_width(&self) -> usize {
        self.chip_width + 2 * PADDING - 2
    }

    /// Places the rows and boxes, and returns the height of the middle of each member's row.
    fn stack(&mut self, chips: &[&Chip<'a>], groups: &Groups) -> Vec<usize> {
        let boxed = groups.all().iter().map(|group| (true, group.members.clone()));
        let loose = (0..chips.len()).filter(|member| groups.group_of(*member).is_none());
        let blocks = boxed.chain(loose.map(|member| (false, vec![member])));
        let mut middles = vec![0; chips.len()];
        let mut y = PADDING / 2;
        for (is_boxed, members) in blocks.sorted_by_key(|(_, members)| members.first().copied()) {
            let top = y;
            y += if is_boxed { CAPTION + PADDING / 2 } else { 0 };
            for member in members {
                self.rows.push((chips[member].clone(), y));
                middles[member] = y + self.chip_height / 2;
                y += self.chip_height + ROW - CHIP_HEIGHT;
            }
            if is_boxed {
                y += PADDING / 2;
                self.boxes.push((top, y - top));
            }
            y += PADDING;
        }
        self.height = y - PADDING / 2;
        middles
    }

    /// Short lines take the inner lanes, so that few cross.
    fn connect(&mut self, sets: Vec<(usize, bool, Vec<usize>)>) {
        let edge = PADDING + self.chip_width;
        let mut lanes: Vec<Vec<(usize, usize)>> = Vec::new();
        let spans = sets.into_iter().filter_map(|(number, is_inferred, heights)| {
            // A workload kept apart from itself gets a loop.
            let (top, bottom) = match heights[..] {
                [only] => (only - CORNER - 2, only + CORNER + 2),
                _ => (*heights.first()?, *heights.last()?),
            };
            Some((top, bottom, number, is_inferred, heights))
        });
        for (top, bottom, number, is_inferred, heights) in spans.sorted_by_key(|s| s.1 - s.0) {
            let is_free = |taken: &Vec<(usize, usize)>| {
                taken.iter().all(|&(from, to)| to < top || bottom < from)
            };
            let lane = lanes.iter().position(is_free).unwrap_or(lanes.len());
            lanes.resize(lanes.len().max(lane + 1), Vec::new());
            lanes[lane].push((top, bottom));
            let x = edge + PADDING + (lane + 1) * LANE;
            let joints =
                heights.into_iter().filter(|y| (top + ROW..=bottom - ROW.min(bottom)).contains(y));
            let joints = joints.collect_vec();
            let badge_y =
                top.midpoint(joints.first().copied().unwrap_or(bottom).min(top + ROW + PADDING));
            let path = bracket(edge, x, top, bottom, &joints);
            self.lines.push(Line { number, is_inferred, path, x, joints, badge_y });
        }
        // Solid lines are drawn last, so that no dashes show where two share a stretch.
        self.lines.sort_by_key(|line| !line.is_inferred);
        self.width = edge + PADDING + lanes.len() * LANE + LANE / 2;
    }
}

fn bracket(edge: usize, x: usize, top: usize, bottom: usize, joints: &[usize]) -> String {
    let (turn, down, up) = (x - CORNER, top + CORNER, bottom - CORNER);
    let mut path = format!(
        "M{edge} {top}H{turn}Q{x} {top} {x} {down}V{up}Q{x} {bottom} {turn} {bottom}H{edge}"
    );
    path.extend(joints.iter().map(|y| format!("M{edge} {y}H{x}")));
    path
}
