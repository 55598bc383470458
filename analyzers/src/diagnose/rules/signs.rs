//! Identifies the component that wrote a line, by the phrases in the component table's `signs`.

use std::sync::Arc;

use inquest_model::components::{Component, Table};
use inquest_model::literals::Literals;

pub(crate) struct Signs {
    literals: Literals,
    /// For each literal, its component.
    owners: Vec<Arc<Component>>,
}

impl Signs {
    pub fn new(table: &Table) -> Signs {
        let all = || {
            table
                .iter()
                .flat_map(|owner| owner.signs.iter().map(move |sign| (owner, sign)))
        };
        Signs {
            literals: Literals::new(all().map(|(_, sign)| sign.as_str())),
            owners: all().map(|(owner, _)| Arc::clone(owner)).collect(),
        }
    }

    /// The component whose sign comes first: what follows may be quoted from another.
    pub fn owner(&self, text: &str) -> Option<&Arc<Component>> {
        let mut first = None;
        self.literals.find(text.as_bytes(), &mut |sign| {
            first = first.into_iter().chain([(sign.start, sign.literal)]).min();
        });
        first.map(|(_, literal)| &self.owners[literal])
    }
}
