//! Amounts of CPU, memory and other resources.

use crate::meta::{Quantity, Text};

/// Millicores for CPU, whole units for the rest. Wide enough that no sum of quantities overflows.
pub type Amount = i128;

/// What a pod asks for, or what a node offers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources {
    pub cpu: Amount,
    pub memory: Amount,
    /// Sorted by name.
    others: Vec<(Text, Amount)>,
}

impl Resources {
    pub const CPU: &str = "cpu";
    pub const MEMORY: &str = "memory";
    pub const PODS: &str = "pods";

    pub fn is_compute(name: &str) -> bool {
        matches!(name, Self::CPU | Self::MEMORY)
    }

    /// The amount that a quantity of this resource stands for.
    pub fn amount(name: &str, quantity: Quantity) -> Amount {
        if name == Self::CPU { quantity.millis() } else { quantity.units() }
    }

    /// An amount of this resource as a manifest would write it.
    pub fn format(name: &str, amount: Amount) -> String {
        const BINARY: [(&str, u32); 4] = [("Ti", 40), ("Gi", 30), ("Mi", 20), ("Ki", 10)];
        if name == Self::CPU {
            return if amount % 1000 == 0 {
                (amount / 1000).to_string()
            } else {
                format!("{amount}m")
            };
        }
        match BINARY.iter().find(|(_, bits)| amount != 0 && amount % (1 << bits) == 0) {
            Some((suffix, bits)) => format!("{}{suffix}", amount >> bits),
            None => amount.to_string(),
        }
    }

    pub fn get(&self, name: &str) -> Amount {
        self.listed(name).unwrap_or(0)
    }

    /// The amount, if one was ever set. CPU and memory always are.
    pub fn listed(&self, name: &str) -> Option<Amount> {
        match name {
            Self::CPU => Some(self.cpu),
            Self::MEMORY => Some(self.memory),
            _ => self.position(name).ok().map(|at| self.others[at].1),
        }
    }

    pub fn set(&mut self, name: &str, amount: Amount) {
        match name {
            Self::CPU => self.cpu = amount,
            Self::MEMORY => self.memory = amount,
            _ => match self.position(name) {
                Ok(at) => self.others[at].1 = amount,
                Err(at) => self.others.insert(at, (name.into(), amount)),
            },
        }
    }

    /// Every amount that is not zero: CPU, memory, then the rest by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Amount)> {
        [(Self::CPU, self.cpu), (Self::MEMORY, self.memory)]
            .into_iter()
            .filter(|(_, amount)| *amount != 0)
            .chain(self.others())
    }

    /// The same, without CPU and memory.
    pub fn others(&self) -> impl Iterator<Item = (&str, Amount)> {
        self.others
            .iter()
            .filter(|(_, amount)| *amount != 0)
            .map(|(name, amount)| (&**name, *amount))
    }

    /// Adds `other`, `times` over; a negative number takes it away.
    pub fn add(&mut self, other: &Self, times: i32) {
        let times = Amount::from(times);
        self.cpu += other.cpu * times;
        self.memory += other.memory * times;
        for (name, amount) in other.others() {
            self.set(name, self.get(name) + amount * times);
        }
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.others.binary_search_by(|(other, _)| (**other).cmp(name))
    }
}
