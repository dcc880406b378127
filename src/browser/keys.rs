//! Keys and key combinations, as the events of a US keyboard.

use std::str::FromStr;

use chromiumoxide::cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchKeyEventType};
use chromiumoxide::keys::{KeyDefinition, USKEYBOARD_LAYOUT};

use crate::script::nearest;

const SHIFT: i64 = 8;
/// With the bit that each has in the protocol.
const MODIFIERS: [(&str, i64); 4] = [("Alt", 1), ("Control", 2), ("Meta", 4), ("Shift", SHIFT)];

pub const IS_MAC: bool = cfg!(target_os = "macos");

/// A key, and the modifiers held while it is pressed.
#[derive(Debug)]
pub struct Chord {
    modifiers: Vec<(&'static str, i64)>,
    key: String,
}

impl FromStr for Chord {
    type Err = String;

    fn from_str(text: &str) -> Result<Chord, String> {
        let mut modifiers = Vec::new();
        let mut key = text;
        while let Some((name, rest)) =
            key.split_once('+').filter(|(name, rest)| !name.is_empty() && !rest.is_empty())
        {
            let modifier = MODIFIERS.iter().find(|(known, _)| *known == name);
            modifiers.push(*modifier.ok_or_else(|| {
                format!("`{name}` is not a modifier; use Alt, Control, Meta or Shift")
            })?);
            key = rest;
        }
        let key = if key == "Space" { " " } else { key };
        if key.chars().count() != 1 && definition(key).is_none() {
            let names = USKEYBOARD_LAYOUT
                .iter()
                .map(|known| known.key)
                .chain(["Space"])
                .filter(|name| name.len() > 1);
            let hint = nearest(key, names)
                .map_or("names are like Enter, Tab, Escape and ArrowDown".to_owned(), |name| {
                    format!("did you mean `{name}`?")
                });
            return Err(format!("`{key}` is not a key; {hint}"));
        }
        Ok(Chord { modifiers, key: key.to_owned() })
    }
}

impl Chord {
    pub(super) fn types_a_character(&self) -> bool {
        self.key.chars().count() == 1 && self.modifiers.iter().all(|(_, bit)| *bit == SHIFT)
    }

    pub fn typing(character: char) -> Chord {
        let key = match character {
            '\n' | '\r' => "Enter".to_owned(),
            '\t' => "Tab".to_owned(),
            other => other.to_string(),
        };
        Chord { modifiers: Vec::new(), key }
    }

    pub(super) fn named(key: &str) -> Chord {
        Chord { modifiers: Vec::new(), key: key.to_owned() }
    }

    pub(super) fn select_all() -> Chord {
        Chord { modifiers: vec![MODIFIERS[if IS_MAC { 2 } else { 1 }]], key: "a".to_owned() }
    }

    /// On macOS the system turns keys into editing commands, so a key that is sent to Chrome must
    /// bring its own. Control does there what it does elsewhere, so that scripts are portable.
    fn editing_command(&self) -> Option<String> {
        let holds = |wanted| self.modifiers.iter().any(|(name, _)| *name == wanted);
        let (is_shortcut, by_word) =
            (holds("Control") || holds("Meta"), holds("Control") || holds("Alt"));
        let movement = match self.key.to_ascii_lowercase().as_str() {
            "z" if is_shortcut && holds("Shift") => return Some("redo".to_owned()),
            key @ ("a" | "c" | "v" | "x" | "y" | "z") if is_shortcut => {
                let commands = ["selectAll", "copy", "paste", "cut", "redo", "undo"];
                return Some(commands["acvxyz".find(key)?].to_owned());
            }
            key @ ("backspace" | "delete") => {
                let way = if key == "delete" { "Forward" } else { "Backward" };
                return Some(format!("delete{}{way}", if by_word { "Word" } else { "" }));
            }
            "arrowleft" if by_word => "WordLeft",
            "arrowright" if by_word => "WordRight",
            "arrowleft" if is_shortcut => "ToLeftEndOfLine",
            "arrowright" if is_shortcut => "ToRightEndOfLine",
            "arrowup" | "home" if is_shortcut => "ToBeginningOfDocument",
            "arrowdown" | "end" if is_shortcut => "ToEndOfDocument",
            "arrowleft" => "Left",
            "arrowright" => "Right",
            "arrowup" => "Up",
            "arrowdown" => "Down",
            "home" => "ToBeginningOfLine",
            "end" => "ToEndOfLine",
            _ => return None,
        };
        Some(format!("move{movement}{}", if holds("Shift") { "AndModifySelection" } else { "" }))
    }

    pub(super) fn events(&self, is_mac: bool) -> Vec<DispatchKeyEventParams> {
        use DispatchKeyEventType::{KeyDown, KeyUp};
        let mut held = 0;
        let mut events = Vec::new();
        for (name, bit) in &self.modifiers {
            held |= bit;
            events.push(event(KeyDown, name, held));
        }
        let key = if held & SHIFT != 0 && self.key.len() == 1 {
            self.key.to_ascii_uppercase()
        } else {
            self.key.clone()
        };
        let text = if key.chars().count() == 1 {
            Some(key.as_str())
        } else {
            definition(&key).and_then(|known| known.text)
        };
        events.push(DispatchKeyEventParams {
            text: text.filter(|_| held & !SHIFT == 0).map(str::to_owned),
            commands: is_mac.then(|| self.editing_command()).flatten().map(|it| vec![it]),
            ..event(KeyDown, &key, held)
        });
        events.push(event(KeyUp, &key, held));
        for (name, bit) in self.modifiers.iter().rev() {
            held &= !bit;
            events.push(event(KeyUp, name, held));
        }
        events
    }
}

fn event(kind: DispatchKeyEventType, key: &str, modifiers: i64) -> DispatchKeyEventParams {
    let known = definition(key);
    DispatchKeyEventParams {
        key: Some(key.to_owned()),
        code: known.map(|known| known.code.to_owned()),
        windows_virtual_key_code: known.map(|known| known.key_code),
        modifiers: Some(modifiers),
        ..DispatchKeyEventParams::new(kind)
    }
}

/// The table lists some keys on the number pad first.
fn definition(key: &str) -> Option<&'static KeyDefinition> {
    USKEYBOARD_LAYOUT
        .iter()
        .filter(|known| known.key == key)
        .min_by_key(|known| known.code.starts_with("Numpad"))
}

#[cfg(test)]
mod tests {
    use super::Chord;

    #[test]
    fn on_macos_editing_keys_bring_their_commands() {
        let commands = |keys: &str, is_mac| {
            let events = keys.parse::<Chord>().unwrap().events(is_mac);
            events.into_iter().flat_map(|event| event.commands).flatten().collect::<String>()
        };
        for (keys, command) in [
            ("Meta+a", "selectAll"),
            ("Control+v", "paste"),
            ("Meta+Shift+z", "redo"),
            ("Alt+Backspace", "deleteWordBackward"),
            ("Shift+Home", "moveToBeginningOfLineAndModifySelection"),
            ("a", ""),
        ] {
            assert_eq!((&*commands(keys, true), &*commands(keys, false)), (command, ""));
        }
    }
}
