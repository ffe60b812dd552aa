//! Lines that Proxmox discards or misreads. The readers find them.

use std::sync::Arc;

use super::Run;
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;

static DOC: CheckDoc = CheckDoc {
    code: "ignored-by-proxmox",
    severity: Severity::Warning,
    summary: "Proxmox will discard or misread this line",
    explanation: "\
        Proxmox only logs a line that it does not understand, and carries on without it. `strict \
        yes` leaves a rule not strict, `disable 0` disables it, and one bad item voids a whole \
        list. Only a completely empty line ends a section, so CRLF line endings or a stray space \
        hide the sections that follow.\n\n\
        `ha-rules` reads values as Proxmox does, and faults of layout as their author meant. \
        Write the line as the finding says.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: licensed\n\
                \tnodes node1,node2\n\
                \tresources vm:101\n\
                \tstrict yes\n",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: licensed\n\
                \tnodes node1,node2\n\
                \tresources vm:101\n\
                \tstrict 1\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    let findings = cluster.declared.misreadings.iter().map(|misreading| {
        let finding = Finding::new(&DOC, &misreading.message)
            .subject(&misreading.subject)
            .label(misreading.label.span, &misreading.label.text)
            .help(&misreading.help);
        misreading.consequence.iter().fold(finding, Finding::detail)
    });
    findings.collect()
}
