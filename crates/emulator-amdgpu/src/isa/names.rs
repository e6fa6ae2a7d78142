//! From gfx11 on, many instructions have new names. The units know them by their former ones.

/// What follows the address space, in the name of a load, a store or an atomic operation.
const MEMORY: &[(&str, &str)] = &[
    ("load_u8", "load_ubyte"),
    ("load_i8", "load_sbyte"),
    ("load_u16", "load_ushort"),
    ("load_i16", "load_sshort"),
    ("load_d16_u8", "load_ubyte_d16"),
    ("load_d16_i8", "load_sbyte_d16"),
    ("load_d16_b16", "load_short_d16"),
    ("load_d16_hi_u8", "load_ubyte_d16_hi"),
    ("load_d16_hi_i8", "load_sbyte_d16_hi"),
    ("load_d16_hi_b16", "load_short_d16_hi"),
    ("store_b8", "store_byte"),
    ("store_b16", "store_short"),
    ("store_d16_hi_b8", "store_byte_d16_hi"),
    ("store_d16_hi_b16", "store_short_d16_hi"),
    ("atomic_min_f32", "atomic_fmin"),
    ("atomic_max_f32", "atomic_fmax"),
    ("atomic_sub_clamp_u32", "atomic_csub"),
];

const SIZES: &[(&str, &str)] = &[
    ("b32", "dword"),
    ("b64", "dwordx2"),
    ("b96", "dwordx3"),
    ("b128", "dwordx4"),
    ("b256", "dwordx8"),
    ("b512", "dwordx16"),
];

/// Parts of any other name, replaced in this order.
const PARTS: &[(&str, &str)] = &[
    ("ds_load", "ds_read"),
    ("ds_storexchg", "ds_wrxchg"),
    ("ds_store", "ds_write"),
    ("_2addr_stride64", "2st64"),
    ("_2addr", "2"),
    ("_not0", "n1"),
    ("_not1", "n2"),
    ("s_add_co_ci", "s_addc"),
    ("s_sub_co_ci", "s_subb"),
    ("s_add_co", "s_add"),
    ("s_sub_co", "s_sub"),
    ("s_addk_co", "s_addk"),
    ("s_ctz", "s_ff1"),
    ("s_clz_i32_u", "s_flbit_i32_b"),
    ("s_cls", "s_flbit"),
    ("v_mad_co", "v_mad"),
    ("v_clz_i32", "v_ffbh"),
    ("v_ctz_i32", "v_ffbl"),
    ("v_cls", "v_ffbh"),
    ("v_cvt_nearest", "v_cvt_rpi"),
    ("v_cvt_floor", "v_cvt_flr"),
    ("_cvt_pk_rtz", "_cvt_pkrtz"),
    ("_dx9_zero", "_legacy"),
    ("v_dot2acc", "v_dot2c"),
];

pub fn former(mnemonic: &str) -> String {
    let mnemonic = mnemonic.replace("_num_", "_");
    let (unit, rest) = mnemonic.split_once('_').unwrap_or((&mnemonic, ""));
    match former_access(rest).filter(|_| unit != "ds") {
        Some(access) => format!("{unit}_{access}"),
        None => PARTS.iter().fold(mnemonic.clone(), |name, (new, old)| name.replace(new, old)),
    }
}

fn former_access(name: &str) -> Option<String> {
    let find = |table: &[(&str, &'static str)], name| Some(table.iter().find(|it| it.0 == name)?.1);
    if let Some(former) = find(MEMORY, name) {
        return Some(former.into());
    }
    let (operation, kind) = name.rsplit_once('_')?;
    let Some(operation) = operation.strip_prefix("atomic_") else {
        let size = find(SIZES, kind).filter(|_| ["load", "store"].contains(&operation))?;
        return Some(format!("{operation}_{size}"));
    };
    let sign = match (operation, kind.chars().next()?) {
        (_, 'f') => return None,
        _ if kind == "bf16" => return None,
        ("min" | "max", 'i') => "s",
        ("min" | "max", _) => "u",
        _ => "",
    };
    Some(format!("atomic_{sign}{operation}{}", if kind.ends_with("64") { "_x2" } else { "" }))
}
