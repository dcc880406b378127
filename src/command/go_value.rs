//! Prints a value as Go's `%v` does, where scripts from Go depend on that.

use serde_json::Value;

pub fn go_value(value: &Value) -> String {
    match value {
        Value::Null => "<nil>".to_owned(),
        Value::Bool(truth) => truth.to_string(),
        Value::String(text) => text.clone(),
        Value::Number(number) => go_number(number.as_f64().unwrap_or_default()),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(go_value)).join(" "))
        }
        Value::Object(fields) => {
            let mut fields = Vec::from_iter(fields);
            fields.sort_by_key(|(key, _)| *key);
            let fields =
                fields.into_iter().map(|(key, value)| format!("{key}:{}", go_value(value)));
            format!("map[{}]", Vec::from_iter(fields).join(" "))
        }
    }
}

fn go_number(number: f64) -> String {
    let scientific = format!("{number:e}");
    let exponent =
        scientific.split_once('e').and_then(|(digits, it)| Some((digits, it.parse::<i32>().ok()?)));
    match exponent.filter(|(_, exponent)| !(-4..6).contains(exponent)) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => number.to_string(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_print_as_in_go() {
        let value = serde_json::json!([42, 0.5, 999_999, 1e6, 1_234_567, 1e-5, 0.0001, 0, null, {"b": "two", "a": true}]);
        assert_eq!(
            super::go_value(&value),
            "[42 0.5 999999 1e+06 1.234567e+06 1e-05 0.0001 0 <nil> map[a:true b:two]]"
        );
    }
}
