//! Boils a page's HTML down to what a reader needs.

const UNSEEN: [&str; 6] = ["script", "style", "noscript", "template", "svg", "head"];

pub fn markdown(html: &str) -> String {
    let converter = htmd::HtmlToMarkdown::builder().skip_tags(UNSEEN.to_vec()).build();
    converter.convert(html).expect("a text in memory can be read")
}

/// The structure, text, links and controls, without scripts, styles, comments and most attributes.
pub fn distilled(html: &str) -> String {
    let mut cleaner = ammonia::Builder::default();
    cleaner
        .add_tags([
            "main", "section", "form", "fieldset", "legend", "label", "input", "button", "select",
            "option", "textarea", "dialog",
        ])
        .add_generic_attributes(["id", "role", "aria-label", "name", "type", "placeholder"])
        .add_clean_content_tags(UNSEEN)
        .link_rel(None);
    let clean = cleaner.clean(html).to_string();
    clean.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
