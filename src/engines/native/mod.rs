pub(super) fn is_available() -> bool {
    false
}

pub(super) fn compile(
    plan: crate::graph::plan::Plan,
    _: Option<usize>,
) -> super::planned::Planned<super::closures::Closures> {
    super::closures::compile(plan)
}
