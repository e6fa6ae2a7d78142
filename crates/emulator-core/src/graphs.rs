//! Graphs. One runs its nodes one after another, in an order that keeps every dependency.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Batch, Core, Error, Handle, Result};

/// Also its executable form, in which the nodes keep their handles.
pub(crate) type Graph<L> = BTreeMap<Handle, Node<L>>;

#[derive(Clone)]
pub(crate) struct Node<L> {
    work: Batch<L>,
    after: Vec<Handle>,
}

/// Fails if the dependencies form a cycle.
fn in_order<L: Clone>(graph: &Graph<L>) -> Result<Batch<L>> {
    let (mut done, mut work) = (BTreeSet::new(), Vec::new());
    while done.len() < graph.len() {
        let before = done.len();
        for (handle, node) in graph {
            if node.after.iter().all(|earlier| done.contains(earlier)) && done.insert(*handle) {
                work.extend_from_slice(&node.work);
            }
        }
        if done.len() == before {
            return Err(Error::InvalidValue);
        }
    }
    Ok(work)
}

impl<L: Clone> Core<L> {
    fn add_graph(&mut self, graph: Graph<L>) -> Handle {
        let handle = self.new_handle();
        self.graphs.insert(handle, graph);
        handle
    }

    fn graph(&mut self, handle: Handle) -> Result<&mut Graph<L>> {
        self.graphs.get_mut(&handle).ok_or(Error::InvalidValue)
    }

    /// Each piece of work becomes a node that follows the one before.
    pub fn create_graph(&mut self, chain: Batch<L>) -> Handle {
        let mut graph = Graph::new();
        for work in chain {
            let after = graph.keys().next_back().copied().into_iter().collect();
            graph.insert(self.new_handle(), Node { work: vec![work], after });
        }
        self.add_graph(graph)
    }

    pub fn graph_work(&mut self, graph: Handle) -> Result<Batch<L>> {
        in_order(self.graph(graph)?)
    }

    pub fn graph_nodes(&mut self, graph: Handle) -> Result<Vec<Handle>> {
        Ok(self.graph(graph)?.keys().copied().collect())
    }

    pub fn add_node(
        &mut self,
        graph: Handle,
        after: Vec<Handle>,
        work: Batch<L>,
    ) -> Result<Handle> {
        let (node, graph) = (self.new_handle(), self.graph(graph)?);
        if !after.iter().all(|earlier| graph.contains_key(earlier)) {
            return Err(Error::InvalidValue);
        }
        graph.insert(node, Node { work, after });
        Ok(node)
    }

    pub fn add_dependency(&mut self, graph: Handle, earlier: Handle, later: Handle) -> Result {
        let graph = self.graph(graph)?;
        graph.get(&earlier).ok_or(Error::InvalidValue)?;
        graph.get_mut(&later).map(|node| node.after.push(earlier)).ok_or(Error::InvalidValue)
    }

    /// The graph that the node was added to: its executable forms are all younger.
    pub fn graph_of(&self, node: Handle) -> Result<Handle> {
        let found = self.graphs.iter().find(|(_, graph)| graph.contains_key(&node));
        found.map(|(&handle, _)| handle).ok_or(Error::InvalidValue)
    }

    pub fn set_node(&mut self, graph: Handle, node: Handle, work: Batch<L>) -> Result {
        self.graph(graph)?.get_mut(&node).map(|node| node.work = work).ok_or(Error::InvalidValue)
    }

    pub fn instantiate_graph(&mut self, handle: Handle) -> Result<Handle> {
        let graph = self.graph(handle)?.clone();
        in_order(&graph)?;
        Ok(self.add_graph(graph))
    }

    /// The nodes of `executable` keep their handles, and take the work of those in `graph`.
    pub fn update_graph(&mut self, executable: Handle, graph: Handle) -> Result {
        let new = self.graph(graph)?.clone();
        let old = self.graph(executable)?;
        let shape = |graph: &Graph<L>| -> Vec<Vec<usize>> {
            let position = |node: &Handle| graph.range(..node).count();
            graph.values().map(|node| node.after.iter().map(position).collect()).collect()
        };
        if shape(old) != shape(&new) {
            return Err(Error::GraphExecUpdateFailure);
        }
        old.values_mut().zip(new.into_values()).for_each(|(old, new)| old.work = new.work);
        Ok(())
    }

    pub fn submit_graph(&mut self, graph: Handle, stream: Handle) -> Result<Batch<L>> {
        let work = self.graph_work(graph)?;
        self.capture_or_release(stream, work)
    }

    pub fn destroy_graph(&mut self, handle: Handle) -> Result {
        self.graphs.remove(&handle).map(drop).ok_or(Error::InvalidValue)
    }
}
