! Solves a positive-definite system. Arrays are passed by value, as a type that mirrors simgpu_array.
program solve
  use, intrinsic :: iso_c_binding
  use mpi
  implicit none

  integer(c_int), parameter :: simgpu_ok = 0, simgpu_auto = 0, simgpu_any_card = -1, simgpu_f64 = 0

  type, bind(C) :: simgpu_array
    type(c_ptr) :: data
    integer(c_int64_t) :: count
    integer(c_int) :: type
  end type

  interface
    integer(c_int) function simgpu_open_fortran(ranks, backend, card, context) bind(C)
      import
      integer(c_int), value :: ranks, backend, card
      type(c_ptr), intent(out) :: context
    end function
    integer(c_int) function simgpu_solve(context, order, matrix, sides) bind(C)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: order
      type(simgpu_array), value :: matrix, sides
    end function
    subroutine simgpu_close(context) bind(C)
      import
      type(c_ptr), value :: context
    end subroutine
  end interface

  real(c_double), target :: matrix(2, 2) = reshape([2, 1, 1, 3], [2, 2]), side(2) = [4, 7]
  type(c_ptr) :: context
  integer :: status, support, error

  call MPI_Init_thread(MPI_THREAD_FUNNELED, support, error)
  status = simgpu_open_fortran(MPI_COMM_WORLD, simgpu_auto, simgpu_any_card, context)
  if (status == simgpu_ok) status = simgpu_solve(context, 2_c_int64_t, &
    simgpu_array(c_loc(matrix), size(matrix), simgpu_f64), simgpu_array(c_loc(side), size(side), simgpu_f64))
  if (status == simgpu_ok) print '(a, 2f7.3)', 'The solution is', side

  call simgpu_close(context)
  call MPI_Finalize(error)
  if (status /= simgpu_ok) error stop 'the system was not solved'
end program
