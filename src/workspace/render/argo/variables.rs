//! Fills in the build environment, such as `$ARGOCD_APP_NAME`.

use crate::workspace::render::object::UNKNOWN;
use crate::workspace::render::tree::Tree;

/// Any other variable is empty, and `$$` is `$`.
pub fn expand(mut text: &str, application: &Tree, source: &Tree) -> String {
    let value = |name: &str| {
        let field = match name.strip_prefix("ARGOCD_APP_").unwrap_or_default() {
            "NAME" => application.at("metadata.name"),
            "NAMESPACE" => application.at("spec.destination.namespace"),
            "PROJECT_NAME" => application.at("spec.project"),
            "SOURCE_PATH" => source.get("path"),
            "SOURCE_TARGET_REVISION" => source.get("targetRevision"),
            // The address may hold a login.
            "SOURCE_REPO_URL" | "REVISION" | "REVISION_SHORT" | "REVISION_SHORT_8" => {
                return UNKNOWN.to_owned();
            }
            _ => return String::new(),
        };
        field.scalar().unwrap_or_default()
    };
    let mut out = String::new();
    while let Some((before, after)) = text.split_once('$') {
        let length = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let braced = after.strip_prefix('{').and_then(|it| it.split_once('}'));
        let (name, rest) = braced.unwrap_or(after.split_at(length.unwrap_or(after.len())));
        out += before;
        if name.is_empty() {
            out.push('$');
            text = after.strip_prefix('$').unwrap_or(after);
        } else {
            out += &value(name);
            text = rest;
        }
    }
    out + text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_expand_as_in_argo_cd() {
        let application = Tree::from([("metadata", [("name", "web".into())].into())]);
        let text = "$ARGOCD_APP_NAME-${ARGOCD_APP_NAME}x $OTHER. $$A $";
        assert_eq!(expand(text, &application, &Tree::default()), "web-webx . $A $");
    }
}
