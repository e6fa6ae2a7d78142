//! The tables that say where the work is, and where it is wasted.

use super::table::Align::{Left, Right};
use super::table::{Cell, Table};
use super::{FAINT, MIDDLING, graded};
use crate::model::Report;
use crate::render::{words, work};

pub fn kernels(report: &Report, limit: usize) -> Table {
    let mut table = Table::new(&[
        ("Kernel", Left),
        ("Instructions", Right),
        ("", Right),
        ("Launches", Right),
        ("Lanes", Right),
        ("Busy lanes", Right),
        ("", Left),
    ])
    .worded(&report.notes);
    let mut kernels = work::kernels(report);
    kernels.retain(|it| it.share.is_some());
    for kernel in kernels.iter().take(limit) {
        let (instance, busy) = (kernel.instance, kernel.occupancy().map(|it| it.share()));
        let target = (report.notes.targets.len() > 1).then_some(&*instance.target);
        table.push([
            Cell::plain(instance.label()),
            Cell::plain(work::rounded(instance.instructions)),
            Cell::styled(kernel.share.map(words::share).unwrap_or_default(), FAINT),
            Cell::plain(instance.launches.map(words::grouped).unwrap_or_default()),
            Cell::plain(words::count(&instance.entry)),
            busy.map(|it| graded(words::share(it), it)).unwrap_or_default(),
            Cell::styled(target.unwrap_or_default(), FAINT),
        ]);
    }
    if kernels.len() > limit {
        let mut more = vec![Cell::default(); 7];
        more[0] = Cell::styled(format!("and {} more", kernels.len() - limit), FAINT);
        table.push(more);
    }
    table
}

pub fn hot_lines(report: &Report, limit: usize) -> Table {
    let columns = [
        ("Where", Left),
        ("Instructions", Right),
        ("", Right),
        ("Lanes a wave", Right),
        ("", Left),
    ];
    let mut table = Table::new(&columns).worded(&report.notes);
    for hot in work::hot_lines(report, limit) {
        table.push([
            Cell::plain(format!("{}:{}", hot.file.name, hot.line)),
            Cell::plain(work::rounded(hot.instructions)),
            Cell::styled(words::share(hot.share), FAINT),
            Cell::plain(words::lanes_per_wave(&hot.tally)),
            Cell::styled(hot.excerpt, FAINT),
        ]);
    }
    table
}

pub fn divergence(report: &Report, limit: usize) -> Table {
    let all = report.instructions();
    let mut table = Table::new(&[
        ("Where", Left),
        (if all > 0 { "Wasted" } else { "Lost slots" }, Right),
        (if all > 0 { "Of all work" } else { "" }, Right),
        ("Lanes a wave", Right),
        ("Full waves", Right),
        ("Cause", Left),
        ("", Left),
        ("", Left),
    ])
    .worded(&report.notes);
    for ranked in words::worst_sites(report, limit) {
        let site = ranked.site;
        let (cost, share) = match (site.lost.instructions, all) {
            (_, 0) => (words::grouped(site.lost.slots), ranked.share),
            (wasted, all) => (work::rounded(wasted), wasted as f64 / all as f64),
        };
        table.push([
            Cell::styled(format!("{}:{}", ranked.file.name, site.line), MIDDLING),
            Cell::plain(cost),
            Cell::styled(words::share(share), FAINT),
            Cell::plain(words::lanes_per_wave(&site.tally)),
            Cell::plain(words::full_waves(&site.tally)),
            Cell::plain(words::cause(site.cause)),
            Cell::styled(ranked.excerpt, FAINT),
            Cell::plain(words::call_path(site)),
        ]);
    }
    table
}
