//! A diagram as SVG. `layout` places the boxes, and they are drawn here, since its own writer leaves the page's size,
//! the font and the order of styles to chance.

use super::diagram::{Category, Diagram, Vertex};
use crate::cli::text::grouped;
use crate::diagnostics::{Diagnostic, Error, ErrorKind};
use crate::text::Escape;
use layout::adt::dag::NodeHandle;
use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::{Point, Position};
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use unicode_width::UnicodeWidthStr;

/// The layout takes more than linear time in the boxes, the arrows, and the bends where an arrow passes a column.
const MAX_BOXES: usize = 300;
const MAX_STRETCHES: usize = 1000;

/// The width of a character of the 12-pixel font.
const CHARACTER: f64 = 7.3;
const BOX_HEIGHT: f64 = 42.0;
const TIP: f64 = 8.0;
const MARGIN: f64 = 12.0;
/// The outlines that tell tables and traversals apart.
const OUTLINES: [&str; 6] = ["#2563eb", "#dc2626", "#059669", "#9333ea", "#d97706", "#0891b2"];

pub(super) fn draw(diagram: &Diagram) -> Result<String, Error> {
    check_size(diagram)?;
    let name = |vertex: &Vertex| {
        let cluster = vertex.cluster.filter(|_| !matches!(vertex.category, Category::Loop));
        cluster.map_or("", |cluster| &diagram.clusters[cluster].prefix).to_owned() + &vertex.lines[0]
    };
    let mut graph = VisualGraph::new(Orientation::LeftToRight);
    // It would search the whole graph for a cycle after each arrow.
    graph.dag.set_validate(false);
    let mut add = |vertex: &Vertex| {
        let size = Point::new(name(vertex).width().max(vertex.lines[1].width()) as f64 * CHARACTER + 20.0, BOX_HEIGHT);
        let mut element = Element::create(ShapeKind::new_box(""), StyleAttr::simple(), Orientation::LeftToRight, size);
        element.pos = Position::new(Point::zero(), size, Point::zero(), Point::new(90.0, 16.0));
        graph.add_node(element)
    };
    let handles: Vec<NodeHandle> = diagram.vertices.iter().map(&mut add).collect();
    diagram.arrows.iter().for_each(|&(from, to)| graph.add_edge(Arrow::simple(""), handles[from], handles[to]));
    let mut curves = Curves::default();
    if !handles.is_empty() {
        graph.do_it(false, false, false, &mut curves);
    }

    let boxes: Vec<_> = handles.iter().map(|&handle| graph.pos(handle).bbox(false)).collect();
    let points = || boxes.iter().chain(curves.0.iter().flatten()).flat_map(|(a, b)| [a, b]);
    let extent = |axis: fn(&Point) -> f64| {
        let least = points().map(axis).reduce(f64::min).unwrap_or(0.0) - MARGIN;
        (least.floor(), (points().map(axis).reduce(f64::max).unwrap_or(0.0) + MARGIN - least).ceil())
    };
    let ((left, width), (top, height)) = (extent(|point| point.x), extent(|point| point.y));
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="{left} {top} {width} {height}" font-family="monospace" font-size="12" text-anchor="middle">
<marker id="tip" markerWidth="8" markerHeight="7" refX="8" refY="3.5" orient="auto"><path d="M0 0L8 3.5L0 7z" fill="#64748b"/></marker>
<rect x="{left}" y="{top}" width="{width}" height="{height}" fill="#ffffff"/>
"##
    );
    let mut columns = vec![(f64::MAX, f64::MIN); graph.dag.num_levels()];
    for (&handle, (from, to)) in handles.iter().zip(&boxes) {
        let (left, right) = &mut columns[graph.dag.level(handle)];
        (*left, *right) = (left.min(from.x), right.max(to.x));
    }
    for (&(from, to), curve) in diagram.arrows.iter().zip(&curves.0) {
        let [start, end] = [from, to].map(|vertex| graph.pos(handles[vertex]).center().y);
        let heights = curve[1..curve.len() - 1].iter().map(|(_, bend)| bend.y).chain([end]);
        let columns = &columns[graph.dag.level(handles[from])..];
        svg += &arrow(Point::new(boxes[from].1.x, start), heights, columns, boxes[to].0.x);
    }
    for (vertex, (from, to)) in diagram.vertices.iter().zip(boxes) {
        let outline = vertex.cluster.map_or("#475569", |cluster| OUTLINES[cluster % OUTLINES.len()]);
        let Point { x, y } = from;
        let (width, middle) = (to.x - x, x.midpoint(to.x));
        let fill = vertex.category.fill();
        let [name, detail] = [&name(vertex), &vertex.lines[1]].map(|text| {
            let mut escaped = String::new();
            Escape::Xml.write(&mut escaped, text);
            escaped
        });
        svg += &format!(
            r##"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{BOX_HEIGHT}" rx="6" fill="{fill}" stroke="{outline}"/>
<text x="{middle:.1}" y="{:.1}" font-weight="bold" fill="#0f172a">{name}</text>
<text x="{middle:.1}" y="{:.1}" fill="#475569">{detail}</text>
"##,
            y + 17.0,
            y + 33.0
        );
    }
    Ok(svg + "</svg>\n")
}

fn check_size(Diagram { vertices, arrows, .. }: &Diagram) -> Result<(), Error> {
    let refused = |size: String| {
        let help = "write --format dot, which has no such limit, and lay that out with Graphviz";
        Err(Error::new(ErrorKind::Usage, Diagnostic::new(format!("an SVG diagram has at most {size}")).help(help)))
    };
    if vertices.len() > MAX_BOXES {
        return refused(format!("{MAX_BOXES} boxes, but this one would have {}", grouped(vertices.len())));
    }
    let mut columns = vec![0; vertices.len()];
    for _ in vertices {
        arrows.iter().for_each(|&(from, to)| columns[to] = columns[to].max(columns[from] + 1));
    }
    match arrows.iter().map(|&(from, to)| usize::abs_diff(columns[to], columns[from])).sum() {
        ..=MAX_STRETCHES => Ok(()),
        all => refused(format!(
            "{} stretches of arrow from one column to the next, but this one would have {}",
            grouped(MAX_STRETCHES),
            grouped(all)
        )),
    }
}

/// An arrow that is level within each column, where it has a height of its own, and so passes behind no box.
fn arrow(start: Point, heights: impl Iterator<Item = f64>, columns: &[(f64, f64)], end: f64) -> String {
    let (mut path, mut last) = (format!("M{:.1} {:.1}", start.x, start.y), start.y);
    for (y, pair) in heights.zip(columns.windows(2)) {
        let (left, right) = (pair[0].1, pair[1].0 - TIP);
        let middle = left.midpoint(right);
        path += &format!("H{left:.1}C{middle:.1} {last:.1} {middle:.1} {y:.1} {right:.1} {y:.1}");
        last = y;
    }
    format!("<path d=\"{path}H{end:.1}\" fill=\"none\" stroke=\"#64748b\" marker-end=\"url(#tip)\"/>\n")
}

/// Takes the bends of the arrows from the layout.
#[derive(Default)]
struct Curves(Vec<Vec<(Point, Point)>>);

impl RenderBackend for Curves {
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        _: (bool, bool),
        _: &StyleAttr,
        _: Option<String>,
        _: &str,
    ) {
        self.0.push(path.to_vec());
    }

    fn draw_rect(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>, _: Option<ClipHandle>) {}
    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}
    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}
    fn draw_text(&mut self, _: Point, _: &str, _: &StyleAttr) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
