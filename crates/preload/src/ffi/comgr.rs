//! The hook on AMD's code object manager, through which hipRTC compiles.
//!
//! An action that turns HIP source into an object is repeated our way for its twin, and one that
//! links an object with a twin is repeated on that. The actions' numbers differ between releases, so
//! they are told apart by what goes in and comes out.

use std::ffi::{CStr, CString};

use super::{Real, SUCCESS, Words, guarded, loader};
use crate::dialogue::{Program, Source};
use crate::{session, twins};

// Kinds of data.
const SOURCE: usize = 1;
const INCLUDE: usize = 2;
const LOG: usize = 5;
const RELOCATABLE: usize = 7;
const EXECUTABLE: usize = 8;

const BY_HIPRTC: &str = "-D__HIPCC_RTC__";

/// It is safe to call with the arguments of `amd_comgr_do_action`.
pub unsafe fn act(real: Real, words: &Words) -> i32 {
    let &[kind, info, input, output, ..] = words;
    // SAFETY: the call is the program's, and after success its handles are known to be good.
    unsafe {
        let status = real.call(words);
        if status == SUCCESS {
            let action = Action { real, kind, info };
            guarded(|| {
                action.compile_twin(input, output).or_else(|| action.link_twin(input, output))
            });
        }
        status
    }
}

/// Its methods are safe to call with live handles, and pass each function what its header says.
struct Action {
    real: Real,
    kind: usize,
    info: usize,
}

#[allow(unsafe_op_in_unsafe_fn)]
impl Action {
    unsafe fn compile_twin(&self, input: usize, output: usize) -> Option<()> {
        let (source, object) = (self.only(input, SOURCE)?, self.only(output, RELOCATABLE)?);
        let own = self.options().filter(|options| options.iter().any(|it| it == BY_HIPRTC))?;
        let isa = self.text(c"amd_comgr_action_info_get_isa_name", &[self.info])?;
        let target = format!("--offload-arch={}", isa.split_once("--")?.1);
        let program = Program {
            sources: [vec![source], self.data(input, INCLUDE)?].concat(),
            options: [vec![target], own.clone()].concat(),
        };
        let twin = session::twin("hip-twin", &program, |it| self.compile(it).unwrap_or_default());
        self.set_options(&own)?;
        twins::keep_code(&object.text, &twin?);
        Some(())
    }

    unsafe fn link_twin(&self, input: usize, output: usize) -> Option<()> {
        let (object, linked) = (self.only(input, RELOCATABLE)?, self.only(output, EXECUTABLE)?);
        let twin = Source { text: twins::find_code(&object.text)?, ..object };
        let mut results = self.repeat(&[(RELOCATABLE, &twin)], EXECUTABLE)?;
        twins::keep_code(&linked.text, results.drain(..).nth(1)?.as_slice());
        Some(())
    }

    unsafe fn compile(&self, program: &Program) -> Option<Vec<Vec<u8>>> {
        self.set_options(&program.options)?;
        let kinds = [SOURCE].into_iter().chain(std::iter::repeat(INCLUDE));
        self.repeat(&Vec::from_iter(kinds.zip(&program.sources)), RELOCATABLE)
    }

    /// Runs the action on other inputs. Returns its log, and its result if it has one.
    unsafe fn repeat(&self, inputs: &[(usize, &Source)], wanted: usize) -> Option<Vec<Vec<u8>>> {
        let new_set = || self.get(c"amd_comgr_create_data_set", &[]);
        let (input, output) = (new_set()?, new_set()?);
        let run = || {
            inputs.iter().try_for_each(|&(kind, source)| self.add(input, kind, source))?;
            let status = self.real.call(&[self.kind, self.info, input, output]);
            let log = self.data(output, LOG)?.into_iter().flat_map(|log| log.text).collect();
            let result = self.only(output, wanted).filter(|_| status == SUCCESS);
            Some([log].into_iter().chain(result.map(|it| it.text)).collect())
        };
        let results = run();
        for set in [input, output] {
            self.call(c"amd_comgr_destroy_data_set", &[set]);
        }
        results
    }

    unsafe fn add(&self, set: usize, kind: usize, source: &Source) -> Option<()> {
        let (name, data) =
            (CString::new(&*source.name).ok()?, self.get(c"amd_comgr_create_data", &[kind])?);
        // It refuses data of no length.
        let text = if source.text.is_empty() { b"\n" } else { &source.text[..] };
        self.call(c"amd_comgr_set_data", &[data, text.len(), text.as_ptr() as usize])?;
        self.call(c"amd_comgr_set_data_name", &[data, name.as_ptr() as usize])?;
        self.call(c"amd_comgr_data_set_add", &[set, data])?;
        self.call(c"amd_comgr_release_data", &[data])
    }

    unsafe fn only(&self, set: usize, kind: usize) -> Option<Source> {
        self.get(c"amd_comgr_action_data_count", &[set, kind]).filter(|&count| count == 1)?;
        self.data(set, kind)?.pop()
    }

    unsafe fn data(&self, set: usize, kind: usize) -> Option<Vec<Source>> {
        let read = |index| {
            let data = self.get(c"amd_comgr_action_data_get_data", &[set, kind, index])?;
            let name = self.text(c"amd_comgr_get_data_name", &[data]).unwrap_or_default();
            let text = self.bytes(c"amd_comgr_get_data", &[data]).unwrap_or_default();
            self.call(c"amd_comgr_release_data", &[data]).map(|()| Source { name, text })
        };
        (0..self.get(c"amd_comgr_action_data_count", &[set, kind])?).map(read).collect()
    }

    unsafe fn options(&self) -> Option<Vec<String>> {
        let count = self.get(c"amd_comgr_action_info_get_option_list_count", &[self.info])?;
        let option =
            |index| self.text(c"amd_comgr_action_info_get_option_list_item", &[self.info, index]);
        (0..count).map(option).collect()
    }

    unsafe fn set_options(&self, options: &[String]) -> Option<()> {
        let options: Vec<_> =
            options.iter().map(|it| CString::new(&**it).ok()).collect::<Option<_>>()?;
        let list = Vec::from_iter(options.iter().map(|it| it.as_ptr()));
        self.call(
            c"amd_comgr_action_info_set_option_list",
            &[self.info, list.as_ptr() as usize, list.len()],
        )
    }

    unsafe fn call(&self, name: &CStr, arguments: &[usize]) -> Option<()> {
        (loader::beside(self.real.0, name)?.call(arguments) == SUCCESS).then_some(())
    }

    /// For a function that stores one word through its last argument.
    unsafe fn get(&self, name: &CStr, first: &[usize]) -> Option<usize> {
        let mut result = 0_usize;
        self.call(name, &[first, &[&raw mut result as usize]].concat()).map(|()| result)
    }

    /// For one whose last arguments are a size and a buffer, and that tells the size without that.
    unsafe fn bytes(&self, name: &CStr, first: &[usize]) -> Option<Vec<u8>> {
        let mut size = 0_usize;
        self.call(name, &[first, &[&raw mut size as usize, 0]].concat())?;
        let mut bytes = vec![0_u8; size];
        let last = [&raw mut size as usize, bytes.as_mut_ptr() as usize];
        self.call(name, &[first, &last].concat()).map(|()| bytes)
    }

    unsafe fn text(&self, name: &CStr, first: &[usize]) -> Option<String> {
        Some(CStr::from_bytes_until_nul(&self.bytes(name, first)?).ok()?.to_str().ok()?.into())
    }
}
