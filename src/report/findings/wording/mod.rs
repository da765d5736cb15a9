//! Puts the facts of each finding into words, once for all formats.

mod breaches;
mod changes;
mod conflicts;

use crate::model::{Finding, Findings, Leniency};
use crate::names::printable;

/// Gives each finding its message. `shown` takes the names of temporary folders out of a text.
pub fn worded(mut report: Findings, shown: impl Fn(&str) -> String) -> Findings {
    for finding in report.findings.iter_mut().chain(&mut report.allowed) {
        finding.message = printable(shown(&message(finding)).as_bytes()).into_owned();
    }
    report
}

/// What changed, what that does to a client, and on what condition.
fn message(finding: &Finding) -> String {
    let mut message = finding.context.within.as_ref().map_or(String::new(), |file| format!("in {file}, "));
    message += &changes::change(&finding.change);
    message.extend(finding.effect.as_ref().map(|effect| format!(": {effect}")));
    message.extend(finding.lowered_by.iter().filter_map(|rule| condition(*rule)));
    if finding.lowered_by.contains(&Leniency::PrivateVersion) {
        message +=
            &format!(", but it belongs to {}", crate::base::prose::some_of(&Vec::from_iter(&finding.context.versions)));
    }
    for (severity, affected) in &finding.context.worse_for {
        message += &format!("; but it is {} for {affected}", severity.as_str());
    }
    message
}

/// These rules leave the effect as it is, and doubt that it reaches a client.
fn condition(rule: Leniency) -> Option<&'static str> {
    match rule {
        Leniency::MaybePrivate => Some(", if they see its definition"),
        Leniency::Undeclared => Some(", but no installed header declares it"),
        Leniency::SizeField => Some(", unless the library heeds the size that it starts with"),
        Leniency::Extensible => Some(", unless the library allows for that, as the config says"),
        Leniency::ImplementationName => Some(", if they use its reserved names"),
        Leniency::MaybeLoaded => Some(", if the one loads the other"),
        Leniency::Namesakes => Some(", if they share any, which no symbol shows"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Change, FindingId, Harm, Property, Severity};

    #[test]
    fn a_message_has_the_change_its_effect_and_then_what_qualifies_it() {
        let change = Change::altered(Property::Size, 8, 16);
        let mut finding = Finding::judged(FindingId::SizeChanged, "A", change, Harm::breaking("clients overrun it"));
        assert_eq!(message(&finding), "size changed from 8 to 16: clients overrun it");

        finding.lower_to(Severity::Risky, Leniency::MaybePrivate);
        finding.context.worse_for.push((Severity::Breaking, "B".to_owned()));
        assert_eq!(
            message(&finding),
            "size changed from 8 to 16: clients overrun it, if they see its definition; but it is breaking for B"
        );
    }
}
