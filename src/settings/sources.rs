//! Reads options from where they may be given: flags, variables, code and cdptest.toml.

use std::collections::BTreeMap;

use clap::{Arg, ArgAction, ArgMatches};
use toml::{Spanned, Value};

use super::go;
use super::options::{Kind, OPTIONS, Setting};
use crate::script::nearest;

pub const FILE: &str = "cdptest.toml";

/// The options that one source gives.
#[derive(Default)]
pub struct Layer(Vec<Given>);

pub(super) struct Given {
    pub setting: &'static Setting,
    pub values: Vec<String>,
    /// Where it was given, for an error message.
    pub origin: String,
}

impl Setting {
    /// Our own variable, then Go's.
    pub(super) fn variables(&self) -> impl Iterator<Item = String> {
        let from_go = go::VARIABLES
            .iter()
            .filter(|(_, option)| *option == self.name)
            .map(|(name, _)| (*name).to_owned());
        [format!("CDPTEST_{}", self.name.to_uppercase().replace('-', "_"))]
            .into_iter()
            .chain(from_go)
    }

    fn flag(&self) -> Arg {
        let flag = Arg::new(self.name).long(self.name).help(self.help).overrides_with(self.name);
        match self.kind {
            Kind::One(value) => flag.value_name(value),
            Kind::Many(value, _) => Arg::new(self.name)
                .long(self.name)
                .help(self.help)
                .value_name(value)
                .action(ArgAction::Append)
                .allow_hyphen_values(true),
            Kind::Switch => flag
                .value_name("on|off")
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("on"),
        }
    }
}

pub fn flags() -> impl Iterator<Item = Arg> {
    OPTIONS.iter().map(Setting::flag)
}

pub fn some_flags(names: &[&str]) -> impl Iterator<Item = Arg> {
    OPTIONS.iter().filter(|setting| names.contains(&setting.name)).map(Setting::flag)
}

impl Given {
    /// The words that give the same on a command line.
    pub(super) fn as_flags(&self) -> impl Iterator<Item = String> {
        let flag = format!("--{}", self.setting.name);
        self.values.iter().flat_map(move |value| match self.setting.kind {
            Kind::Switch if value == "on" => vec![flag.clone()],
            Kind::One(_) | Kind::Many(..) if !value.starts_with('-') => {
                vec![flag.clone(), value.clone()]
            }
            _ => vec![format!("{flag}={value}")],
        })
    }
}

impl Layer {
    pub fn from_flags(matches: &ArgMatches) -> Layer {
        let given = OPTIONS.iter().filter_map(|setting| {
            let values = matches.try_get_many::<String>(setting.name).ok()??.cloned().collect();
            Some(Given { setting, values, origin: format!("--{}", setting.name) })
        });
        Layer(given.collect())
    }

    /// An empty variable counts as unset, as CI systems leave them.
    pub(super) fn from_variables() -> Layer {
        let given = OPTIONS.iter().filter_map(|setting| {
            let read = |name: String| {
                Some((std::env::var(&name).ok().filter(|value| !value.is_empty())?, name))
            };
            let (value, origin) = setting.variables().find_map(read)?;
            let values = match setting.kind {
                Kind::Many(_, separators) => value
                    .split(separators)
                    .filter(|part| !part.is_empty())
                    .map(str::to_owned)
                    .collect(),
                _ if origin == go::UPDATE_GOLDEN => vec!["on".to_owned()],
                _ => vec![value],
            };
            Some(Given { setting, values, origin })
        });
        Layer(given.collect())
    }

    pub(super) fn from_file() -> Result<Layer, String> {
        let text = match std::fs::read_to_string(FILE) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Ok(Layer::default());
            }
            text => text.map_err(|error| format!("cannot read {FILE}: {error}"))?,
        };
        let table: BTreeMap<Spanned<String>, Value> =
            toml::from_str(&text).map_err(|error| format!("{FILE}: {error}"))?;
        let mut layer = Layer::default();
        for (key, value) in table {
            let origin =
                format!("{FILE}:{}: {key}", 1 + text[..key.span().start].matches('\n').count());
            let scalar = |value: &Value| match value {
                Value::String(text) => Ok(text.clone()),
                Value::Integer(number) => Ok(number.to_string()),
                Value::Float(number) => Ok(number.to_string()),
                Value::Boolean(switch) => Ok(switch.to_string()),
                other => Err(format!("{origin}: it cannot be a {}", other.type_str())),
            };
            let setting = find(key.as_ref()).map_err(|cause| format!("{origin}: {cause}"))?;
            let values = match (&value, setting.kind) {
                (Value::Array(values), Kind::Many(..)) => {
                    values.iter().map(scalar).collect::<Result<_, _>>()?
                }
                _ => vec![scalar(&value)?],
            };
            layer.0.push(Given { setting, values, origin });
        }
        Ok(layer)
    }

    /// Adds one value, given at `origin`.
    pub fn add(&mut self, name: &str, value: String, origin: String) -> Result<(), String> {
        let setting = find(name).map_err(|cause| format!("{origin}: {cause}"))?;
        self.0.push(Given { setting, values: vec![value], origin });
        Ok(())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Given> {
        self.0.iter()
    }

    pub(super) fn get(&self, name: &str) -> Option<&Given> {
        self.iter().find(|given| given.setting.name == name)
    }
}

fn find(name: &str) -> Result<&'static Setting, String> {
    OPTIONS.iter().find(|setting| setting.name == name).ok_or_else(|| {
        match nearest(name, OPTIONS.iter().map(|setting| setting.name)) {
            Some(meant) => format!("there is no such option; did you mean `{meant}`?"),
            None => "there is no such option; `cdptest help run` lists them".to_owned(),
        }
    })
}
