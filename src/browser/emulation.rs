//! Changes the device, the place and the time that pages see.

use std::str::FromStr;

use chromiumoxide::cdp::browser_protocol::emulation::{
    MediaFeature, SetDeviceMetricsOverrideParams, SetEmulatedMediaParams,
    SetGeolocationOverrideParams, SetLocaleOverrideParams, SetTimezoneOverrideParams,
    SetTouchEmulationEnabledParams, SetUserAgentOverrideParams,
};
use chromiumoxide::cdp::browser_protocol::page::AddScriptToEvaluateOnNewDocumentParams;
use serde_json::{Value, json};

use super::journal::Journal;
use super::wire::Raw;
use super::{BrowserError, Deadline, Page, Result};

/// What `emulate` has set for one user. `None` is left as it is.
#[derive(Default, Clone)]
pub struct Emulation {
    pub device: Option<Device>,
    pub color_scheme: Option<ColorScheme>,
    pub locale: Option<String>,
    pub time_zone: Option<String>,
    pub position: Option<Position>,
    pub offline: Option<bool>,
    pub shaping: Option<Shaping>,
}

/// Milliseconds, bytes a second or -1, and percent.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Shaping {
    pub latency: f64,
    pub download_throughput: f64,
    pub upload_throughput: f64,
    pub packet_loss: f64,
    pub packet_queue_length: u32,
    pub packet_reordering: bool,
}

impl Shaping {
    fn commands(self) -> [Raw; 2] {
        let [mut rule, mut seen] = [json!(self), json!(self)];
        (rule["urlPattern"], seen["offline"]) = (json!(""), json!(false));
        [
            Raw::new(
                "Network.emulateNetworkConditionsByRule",
                json!({"offline": false, "matchedNetworkConditions": [rule]}),
            ),
            // This is what `navigator.connection` tells.
            Raw::new("Network.overrideNetworkState", seen),
        ]
    }
}

#[derive(Clone, Copy)]
pub struct Device {
    name: &'static str,
    size: (i64, i64),
    scale: f64,
    /// The platform in the user agent of a device with a touch screen.
    mobile: Option<&'static str>,
}

pub const VIEWPORT: (i64, i64) = (1280, 720);
const SCREEN: (i64, i64) = (1920, 1080);

/// A window of this size, on a screen that it fits.
pub fn desktop((width, height): (i64, i64)) -> Raw {
    Raw::of(SetDeviceMetricsOverrideParams {
        screen_width: Some(SCREEN.0.max(width)),
        screen_height: Some(SCREEN.1.max(height)),
        ..SetDeviceMetricsOverrideParams::new(width, height, 1.0, false)
    })
}

/// The client hints of a phone. Apple's devices send none.
fn android() -> Value {
    json!({"platform": "Android", "platformVersion": "10.0.0", "architecture": "", "model": "K", "mobile": true})
}

const DEVICES: [Device; 4] = [
    Device { name: "desktop", size: VIEWPORT, scale: 1.0, mobile: None },
    Device { name: "phone", size: (412, 839), scale: 2.625, mobile: Some("Linux; Android 10; K") },
    Device {
        name: "iphone",
        size: (393, 659),
        scale: 3.0,
        mobile: Some("iPhone; CPU iPhone OS 18_0 like Mac OS X"),
    },
    Device {
        name: "tablet",
        size: (810, 1080),
        scale: 2.0,
        mobile: Some("iPad; CPU OS 18_0 like Mac OS X"),
    },
];

impl FromStr for Device {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<Device, String> {
        let known = || DEVICES.map(|device| device.name).join(", ");
        DEVICES
            .into_iter()
            .find(|device| device.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| format!("`{name}` is not one of: {}", known()))
    }
}

#[derive(Clone, Copy)]
pub struct ColorScheme(&'static str);

impl FromStr for ColorScheme {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<ColorScheme, String> {
        ["light", "dark"]
            .into_iter()
            .find(|known| *known == name)
            .map(ColorScheme)
            .ok_or_else(|| format!("`{name}` is neither light nor dark"))
    }
}

#[derive(Clone, Copy)]
pub struct Position(f64, f64);

impl FromStr for Position {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Position, String> {
        let degrees = |text: &str, most: f64| {
            text.trim().parse().ok().filter(|number: &f64| number.abs() <= most)
        };
        let position = text
            .split_once(',')
            .and_then(|(north, east)| Some(Position(degrees(north, 90.0)?, degrees(east, 180.0)?)));
        position.ok_or_else(|| {
            format!("`{text}` is not a latitude and a longitude; write it like 52.52,13.40")
        })
    }
}

impl Page {
    /// Applies `change` for this tab's user. `before` is what earlier calls have set.
    pub async fn emulate(
        &self,
        change: &Emulation,
        before: &Emulation,
        deadline: Deadline,
    ) -> Result<()> {
        let mut commands = Vec::new();
        let platform = change.device.or(before.device).and_then(|device| device.mobile);
        let had_touch = self.has_touch_screen();
        if let Some(Device { size, scale, mobile, .. }) = change.device {
            commands.push(match mobile {
                Some(_) => {
                    Raw::of(SetDeviceMetricsOverrideParams::new(size.0, size.1, scale, true))
                }
                None => desktop(size),
            });
            if had_touch != mobile.is_some() {
                commands.push(Raw::of(SetTouchEmulationEnabledParams::new(mobile.is_some())));
                // Once the touch screen has gone, the tab has no mouse either.
                self.forbid_reuse();
                self.shared.journal.send_modify(|Journal { touch_screens, .. }| {
                    _ = touch_screens.remove(&self.context)
                        || touch_screens.insert(self.context.clone())
                });
            }
        }
        if change.device.is_some() || change.locale.is_some() {
            let mut identity = Raw::of(SetUserAgentOverrideParams {
                accept_language: change.locale.clone().or(before.locale.clone()),
                ..SetUserAgentOverrideParams::new(self.user_agent(platform, deadline).await?)
            });
            if platform.is_some_and(|platform| platform.contains("Android")) {
                identity.params["userAgentMetadata"] = android();
            }
            commands.push(identity);
        }
        commands.extend(
            change
                .locale
                .clone()
                .map(|locale| Raw::of(SetLocaleOverrideParams { locale: Some(locale) })),
        );
        commands.extend(
            change.time_zone.clone().map(|zone| Raw::of(SetTimezoneOverrideParams::new(zone))),
        );
        if let Some(ColorScheme(scheme)) = change.color_scheme {
            commands.push(Raw::of(SetEmulatedMediaParams {
                media: None,
                features: Some(vec![MediaFeature::new("prefers-color-scheme", scheme)]),
            }));
        }
        if let Some(Position(north, east)) = change.position {
            let grant = json!({"permission": {"name": "geolocation"}, "setting": "granted", "browserContextId": self.context});
            self.forbid_reuse();
            self.answer(deadline, self.browser().send(Raw::new("Browser.setPermission", grant)))
                .await?;
            let place = SetGeolocationOverrideParams {
                latitude: Some(north),
                longitude: Some(east),
                accuracy: Some(1.0),
                ..Default::default()
            };
            commands.push(Raw::of(place));
        }
        commands.extend(change.offline.map(|offline| {
            let conditions = json!({"offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1});
            Raw::new("Network.emulateNetworkConditions", conditions)
        }));
        // Chrome has one setting for both, so the shaping waits while the user is offline.
        let is_online = change.offline.or(before.offline) != Some(true);
        let shaping = change.shaping.or(change.offline.and(before.shaping));
        commands.extend(shaping.filter(|_| is_online).into_iter().flat_map(Shaping::commands));
        self.keep_in_force(Some(&self.context), commands, deadline).await?;
        if had_touch && !self.has_touch_screen() {
            self.restore_mouse(deadline).await?;
        }
        Ok(())
    }

    /// Chrome reads its switches about the mouse again only after a picture beyond the viewport.
    async fn restore_mouse(&self, deadline: Deadline) -> Result<()> {
        let dot = json!({"x": 0, "y": 0, "width": 1, "height": 1, "scale": 1});
        let picture =
            Raw::new("Page.captureScreenshot", json!({"captureBeyondViewport": true, "clip": dot}));
        let tabs = self.shared.tabs.borrow().clone();
        for tab in tabs.iter().filter(|tab| tab.context == self.context && !tab.is_closed()) {
            tab.answer(deadline, tab.session.send(picture.clone())).await?;
        }
        Ok(())
    }

    pub async fn set_viewport(&self, width: i64, height: i64, deadline: Deadline) -> Result<()> {
        self.keep_in_force(Some(&self.context), vec![desktop((width, height))], deadline).await
    }

    /// Makes every document's clock read `offset` milliseconds ahead of the real one, or stand at
    /// `frozen`. The timers of the documents that are open move on by `advance`.
    pub async fn set_clock(
        &self,
        offset: i64,
        frozen: Option<i64>,
        advance: i64,
        deadline: Deadline,
    ) -> Result<()> {
        let source =
            format!("({})({offset}, {}, {advance})", include_str!("page/clock.js"), json!(frozen));
        let script = AddScriptToEvaluateOnNewDocumentParams {
            run_immediately: Some(true),
            ..AddScriptToEvaluateOnNewDocumentParams::new(source)
        };
        self.keep_in_force(None, vec![Raw::of(script)], deadline).await?;
        if advance > 0 {
            self.wait_for(
                r#"globalThis[Symbol.for("cdptest.clock")].done.then(() => true)"#,
                deadline,
            )
            .await?;
        }
        Ok(())
    }

    /// Empty for the browser's own, which then keeps its client hints.
    async fn user_agent(&self, platform: Option<&str>, deadline: Deadline) -> Result<String> {
        let version: Value = self
            .answer(deadline, self.browser().call(Raw::new("Browser.getVersion", json!({}))))
            .await?;
        let own = version["userAgent"].as_str().unwrap_or_default();
        Ok(match (platform, own.split_once(") ")) {
            (Some(platform), Some((_, engine))) => format!(
                "Mozilla/5.0 ({platform}) {}",
                engine.replace(" Safari/", " Mobile Safari/")
            ),
            _ => String::new(),
        })
    }

    async fn keep_in_force(
        &self,
        context: Option<&str>,
        commands: Vec<Raw>,
        deadline: Deadline,
    ) -> Result<()> {
        for command in commands {
            self.answer(deadline, self.shared.standing.add(context, command)).await.map_err(
                |error| match error {
                    BrowserError::Protocol { message, .. } => BrowserError::Misuse(message),
                    other => other,
                },
            )?;
        }
        // The page hears of a new size or medium with its next frame.
        if self.document() > 0 && !self.is_closed() {
            self.draw_frame(deadline).await?;
            self.follow_navigation(deadline).await?;
        }
        Ok(())
    }
}
