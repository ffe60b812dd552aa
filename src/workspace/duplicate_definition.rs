//! `duplicate-definition`, the one check that is about files rather than a platform.

use crate::finding::{CheckDoc, Example, Severity};

pub static DOC: CheckDoc = CheckDoc {
    code: "duplicate-definition",
    severity: Severity::Warning,
    summary: "A rule, object or YAML key is given twice",
    explanation: "\
Only the later definition counts. The earlier one is dropped whole, not merged, so a rule that you
can see in the file may not be in force.

Folders or files that define the same objects, as environments do, are one finding, and each is
judged alone, with the files that they share. A manifest for an object of a dump (which has a `uid`)
is no duplicate, but the proposed change. Copies with one `uid` are one object.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
resource-affinity: apart
\tresources vm:101,vm:102
\taffinity negative

resource-affinity: apart
\tresources vm:201,vm:202
\taffinity negative
",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
resource-affinity: db-apart
\tresources vm:101,vm:102
\taffinity negative

resource-affinity: web-apart
\tresources vm:201,vm:202
\taffinity negative
",
        )],
    },
};
