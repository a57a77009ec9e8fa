# livepool_add_layers_test(name root folder...): each folder may include only from those before it.
function(livepool_add_layers_test name)
  add_test(NAME Layers.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(Layers.${name} PROPERTIES LABELS layers TIMEOUT 60)
endfunction()

livepool_add_layers_test(ExecutorFoldersUseOnlyEarlierOnes
  executor/src base task future queues pool diagnosis control api)
livepool_add_layers_test(AdminFoldersUseOnlyEarlierOnes
  admin/src text os config http api sources)
