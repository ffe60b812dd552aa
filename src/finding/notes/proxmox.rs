//! Notes about Proxmox.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ProxmoxNote {}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ProxmoxReason {}
