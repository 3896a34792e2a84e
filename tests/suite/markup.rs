//! What an `xml` tile writes, read back by a parser.

use polydat::Compiler;

const PROGRAM: &str = r#"
    extern a: str = ""
    extern b: str = ""
    tile t : xml := <<<<r x="${a}" y='${b}'><t>${a}${b}</t><c><![CDATA[${a}${b}>]${a}]>]]${b}>]]></c></r>>>>
"#;

#[test]
fn every_text_keeps_its_place() {
    let parts = ["", "]", "]]", ">", "]>", "<![CDATA[", "&amp;", "\"'", "\r\n\t", "--é"];
    let texts: Vec<_> = parts.iter().flat_map(|first| parts.map(|second| format!("{first}{second}"))).collect();
    for engine in crate::engines() {
        let mut kernel = Compiler::new().engine(engine).compile(PROGRAM).unwrap().kernel();
        for (a, b) in texts.iter().flat_map(|a| parts.map(|b| (a.as_str(), b))) {
            kernel.set_input("a", a.into()).unwrap();
            kernel.set_input("b", b.into()).unwrap();
            let text = kernel.pull("t").unwrap().to_string();
            let document = roxmltree::Document::parse(&text).unwrap_or_else(|error| panic!("{error}: {text}"));
            let root = document.root_element();
            assert_eq!([root.attribute("x"), root.attribute("y")], [Some(a), Some(b)], "{text}");
            let contents: Vec<_> = root.children().map(|child| child.text().unwrap_or("")).collect();
            assert_eq!(contents, [format!("{a}{b}"), format!("{a}{b}>]{a}]>]]{b}>")], "{text}");
        }
    }
}
