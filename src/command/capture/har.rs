//! Writes transfers as HAR 1.2, with every outside text masked.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::Margins;
use crate::browser::{Timing, Transfer, Transfers};
use crate::redact::{Redactor, Secret, is_credential, is_token};

const MASK: &str = "[redacted]";

pub fn render(
    transfers: &Transfers,
    margins: Option<&Margins>,
    browser: &str,
    redactor: &Redactor,
) -> String {
    let (name, version) = browser.split_once('/').unwrap_or((browser, ""));
    let entries: Vec<_> = transfers
        .ended
        .iter()
        .map(|each| {
            let mut entry = entry(each, redactor);
            let tag = margins.and_then(|margins| margins.tag_at(each.wall_time));
            tag.into_iter()
                .for_each(|tag| entry["comment"] = json!(format!("tag:{}", redactor.clean(tag))));
            entry
        })
        .collect();
    let mut log = json!({
        "version": "1.2",
        "creator": {"name": "cdptest", "version": env!("CARGO_PKG_VERSION")},
        "browser": {"name": name, "version": version},
        "entries": entries,
    });
    if let Some(margins) = margins {
        (log["_tagRanges"], log["_annotations"]) = margins.render(redactor);
    }
    if transfers.left_out > 0 {
        log["comment"] = json!(format!("{} later requests are left out", transfers.left_out));
    }
    format!("{:#}\n", json!({"log": log}))
}

/// The tokens that the replies hold under a sensitive name. Those of requests are known already.
pub fn tokens(transfers: &Transfers) -> Vec<Secret> {
    let mut tokens = Vec::new();
    for transfer in &transfers.ended {
        let headers = transfer.received_headers.iter();
        let sensitive =
            headers.filter(|(name, value)| is_credential(name, value) && is_token(value));
        tokens.extend(sensitive.map(|(_, value)| Secret::new("", value).incidental()));
        // In code, what follows a sensitive name is mostly more code.
        let is_data = !matches!(&*transfer.kind, "Script" | "Stylesheet");
        let body = transfer.body().filter(|_| is_data).unwrap_or_default();
        tokens.extend(str::from_utf8(&body).into_iter().flat_map(Secret::found_in));
    }
    tokens
}

fn entry(transfer: &Transfer, redactor: &Redactor) -> Value {
    let timings = timings(transfer);
    // The handshake is part of connecting, and is not counted again.
    let phases = timings.iter().filter(|(phase, _)| **phase != "ssl");
    let time: f64 = phases.map(|(_, time)| time.max(0.0)).sum();
    let started = jiff::Timestamp::from_millisecond((transfer.wall_time * 1000.0) as i64);
    json!({
        "startedDateTime": format!("{:.3}", started.unwrap_or_default()),
        "time": rounded(time),
        "request": request(transfer, redactor),
        "response": response(transfer, redactor),
        "cache": {},
        "timings": timings,
        "_resourceType": transfer.kind.to_lowercase(),
    })
}

fn request(transfer: &Transfer, redactor: &Redactor) -> Value {
    let url = masked_url(&transfer.url, redactor);
    let query = url.split_once('?').map_or("", |(_, query)| query);
    let query = url::form_urlencoded::parse(query.as_bytes());
    let cookies = transfer.sent_header("cookie").split(';');
    let mut request = json!({
        "method": redactor.clean(&transfer.method),
        "url": url,
        "httpVersion": version(transfer),
        "cookies": cookie_names(cookies, redactor),
        "headers": headers(&transfer.sent_headers, redactor),
        "queryString": Vec::from_iter(query.map(|(name, value)| json!({"name": name, "value": value}))),
        "headersSize": -1,
        "bodySize": transfer.sent_body.as_ref().map_or(0, String::len),
    });
    if let Some(body) = &transfer.sent_body {
        let kind = redactor.clean(transfer.sent_header("content-type"));
        request["postData"] = json!({"mimeType": kind, "text": redactor.clean_whole(body)});
    }
    request
}

fn response(transfer: &Transfer, redactor: &Redactor) -> Value {
    let received = &transfer.received_headers;
    let mut content =
        json!({"size": transfer.size, "mimeType": redactor.clean(&transfer.reply.mime_type)});
    match transfer.body().as_deref().map(|bytes| (bytes, std::str::from_utf8(bytes))) {
        Some((_, Ok(text))) => content["text"] = json!(redactor.clean_whole(text)),
        Some((bytes, _)) if redactor.places(&String::from_utf8_lossy(bytes), true).is_empty() => {
            (content["text"], content["encoding"]) =
                (json!(STANDARD.encode(bytes)), json!("base64"));
        }
        Some(_) => content["comment"] = json!("The body holds a secret, and is left out."),
        None if transfer.size > 0 => {
            content["comment"] = json!("The body is too large, or was gone.")
        }
        None => {}
    }
    let mut response = json!({
        "status": transfer.reply.status,
        "statusText": redactor.clean(&transfer.reply.status_text),
        "httpVersion": version(transfer),
        "cookies": cookie_names(transfer.received_header("set-cookie").lines(), redactor),
        "headers": headers(received, redactor),
        "content": content,
        "redirectURL": masked_url(transfer.received_header("location"), redactor),
        "headersSize": -1,
        "bodySize": -1,
    });
    transfer.error.iter().for_each(|error| response["_error"] = json!(redactor.clean(error)));
    response
}

/// Still a valid URL, which readers demand.
fn masked_url(url: &str, redactor: &Redactor) -> String {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::CONTROLS.add(b' ').add(b'{').add(b'}').add(b'|').add(b'^').add(b'"');
    static MASKED: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"\[redacted[^\]]*\]").expect("a valid pattern")
    });
    let url = redactor.clean(url);
    let url = MASKED.replace_all(&url, |found: &regex::Captures| {
        found[0].replace('[', "%5B").replace(']', "%5D")
    });
    percent_encoding::utf8_percent_encode(&url, ESCAPED).to_string()
}

/// Chrome joins the values of a repeated header with newlines.
fn headers(headers: &BTreeMap<String, String>, redactor: &Redactor) -> Vec<Value> {
    let pairs = headers
        .iter()
        .flat_map(|(name, values)| values.split('\n').map(move |value| (name, value)));
    let pair = |(name, value): (&String, &str)| {
        let is_secret =
            is_credential(name, value) && !name.to_lowercase().starts_with("access-control-");
        json!({"name": redactor.clean(name), "value": redactor.clean(if is_secret { MASK } else { value })})
    };
    pairs.map(pair).collect()
}

fn cookie_names<'a>(cookies: impl Iterator<Item = &'a str>, redactor: &Redactor) -> Vec<Value> {
    let names = cookies.filter_map(|cookie| cookie.split(';').next()?.split_once('='));
    names.map(|(name, _)| json!({"name": redactor.clean(name.trim()), "value": MASK})).collect()
}

fn version(transfer: &Transfer) -> &'static str {
    match transfer.reply.protocol.as_str() {
        "http/1.0" => "HTTP/1.0",
        "h2" => "HTTP/2",
        "h3" => "HTTP/3",
        _ => "HTTP/1.1",
    }
}

/// In milliseconds, and -1 for a phase that there was not. Together they are the whole time.
fn timings(transfer: &Transfer) -> BTreeMap<&'static str, f64> {
    let whole = (transfer.ended.unwrap_or(transfer.started) - transfer.started).max(0.0) * 1000.0;
    let phases = match transfer.reply.timing {
        None => [-1.0, -1.0, -1.0, -1.0, 0.0, whole, 0.0],
        Some(Timing {
            request_time,
            dns_start,
            dns_end,
            connect_start,
            connect_end,
            ssl_start,
            ssl_end,
            send_start,
            send_end,
            receive_headers_end,
        }) => {
            let span =
                |start: f64, end: f64| if start < 0.0 { -1.0 } else { (end - start).max(0.0) };
            let (dns, connect) =
                (span(dns_start, dns_end), span(connect_start.max(dns_end), connect_end));
            let (send, wait) =
                (span(send_start, send_end).max(0.0), span(send_end, receive_headers_end).max(0.0));
            let sent = (request_time - transfer.started) * 1000.0 + send_start.max(0.0);
            let blocked = (sent - dns.max(0.0) - connect.max(0.0)).max(0.0);
            let receive = (whole - sent.max(0.0) - send - wait).max(0.0);
            [blocked, dns, connect, span(ssl_start, ssl_end), send, wait, receive]
        }
    };
    ["blocked", "dns", "connect", "ssl", "send", "wait", "receive"]
        .into_iter()
        .zip(phases.map(rounded))
        .collect()
}

fn rounded(millis: f64) -> f64 {
    (millis * 1000.0).round() / 1000.0
}
